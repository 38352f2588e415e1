// SPDX-License-Identifier: GPL-3.0-or-later
#include "scrambler.h"

#include <algorithm>
#include <functional>

namespace gr::rffi::phy {

const scrambler& scrambler::legacy() {
    static const scrambler sequence(7, 4);
    return sequence;
}

const scrambler& scrambler::eht() {
    static const scrambler sequence(11, 9);
    return sequence;
}

scrambler::scrambler(int degree, int tap)
    : d_period((1 << degree) - 1), d_cycle(2 * d_period), d_byte_of(d_period + 1, -1) {
    unsigned coming = d_period; // The next `degree` bits.
    for (int byte = 0; byte < 2 * d_period; ++byte) {
        d_byte_of[coming] = byte % d_period;
        for (int bit = 0; bit < 8; ++bit) {
            d_cycle[byte] |= (coming & 1) << bit;
            coming = coming >> 1 | ((coming ^ coming >> (degree - tap)) & 1) << (degree - 1);
        }
    }
}

void scrambler::apply(const uint8_t* service, int first, const uint8_t* in, int count,
                      uint8_t* out) const {
    const int start = d_byte_of[(service[0] | service[1] << 8) & d_period];
    if (start < 0) { // From the state 0, which the standard forbids, it adds nothing.
        std::copy_n(in, count, out);
        return;
    }
    const uint8_t* sequence = &d_cycle[(start + first) % d_period];
    for (int done = 0; done < count; done += d_period)
        std::transform(in + done, in + std::min(count, done + d_period), sequence, out + done,
                       std::bit_xor<uint8_t>());
}

} // namespace gr::rffi::phy
