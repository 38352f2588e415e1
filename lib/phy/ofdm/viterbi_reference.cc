// SPDX-License-Identifier: GPL-3.0-or-later
#include "viterbi.h"

#include <algorithm>

namespace gr::rffi::phy {

void viterbi_reference(const soft_bit* soft, int byte_count, uint8_t* bytes) {
    const int bit_count = 8 * byte_count;
    soft += lead_soft_bits;
    constexpr unsigned states = 64;
    std::array<int, states> cost, next_cost;
    cost.fill(1000);
    cost[0] = 0;
    std::vector<uint64_t> oldest_bit_was_one(bit_count + tail_bits);
    for (auto& decisions : oldest_bit_was_one) {
        const int a = *soft++, b = *soft++;
        const auto cost_through = [&](unsigned shift_register) {
            const unsigned sent = code_bits(shift_register);
            return cost[shift_register >> 1] - (sent & 2 ? a : 0) - (sent & 1 ? b : 0);
        };
        for (unsigned state = 0; state < states; ++state) {
            const int from_zero = cost_through(state), from_one = cost_through(state + states);
            next_cost[state] = std::min(from_zero, from_one);
            decisions |= uint64_t{from_one <= from_zero} << state;
        }
        cost = next_cost;
    }

    std::fill_n(bytes, byte_count, 0);
    unsigned state = 0;
    for (int bit = bit_count - 1; bit >= 0; --bit) {
        const unsigned value = oldest_bit_was_one[bit + tail_bits] >> state & 1;
        bytes[bit / 8] |= value << bit % 8;
        state = state >> 1 | value << 5;
    }
}

} // namespace gr::rffi::phy
