// SPDX-License-Identifier: GPL-3.0-or-later
#include "ofdm.h"

namespace gr::rffi::phy {
namespace {

constexpr int polarity_period = 127;
constexpr pilot_values pilot_pattern = {1, 1, 1, -1};
constexpr int pilot_count = pilot_pattern.size();

// The scrambler's output from the all-ones state.
constexpr auto is_negated = [] {
    std::array<bool, polarity_period> bits{};
    unsigned byte = 0xff;
    for (int n = 0; n < polarity_period; ++n) {
        if (n % 8 == 0)
            byte = scrambler_byte_after(byte >> 1);
        bits[n] = byte >> n % 8 & 1;
    }
    return bits;
}();

pilot_values pilots(int polarity_index, int rotation) {
    static constexpr auto by_sign_and_rotation = [] {
        std::array<std::array<pilot_values, pilot_count>, 2> table{};
        for (int turn = 0; turn < pilot_count; ++turn)
            for (int i = 0; i < pilot_count; ++i) {
                table[0][turn][i] = pilot_pattern[(i + turn) % pilot_count];
                table[1][turn][i] = -table[0][turn][i];
            }
        return table;
    }();
    return by_sign_and_rotation[is_negated[polarity_index % polarity_period]]
                               [rotation % pilot_count];
}

} // namespace

pilot_values signal_pilots(int symbol) {
    return pilots(symbol, 0);
}

pilot_values legacy_pilots(int symbol) {
    return pilots(symbol + 1, 0);
}

pilot_values ht_pilots(int symbol) {
    return pilots(symbol + 3, symbol);
}

pilot_values vht_pilots(int symbol) {
    return pilots(symbol + 4, symbol);
}

} // namespace gr::rffi::phy
