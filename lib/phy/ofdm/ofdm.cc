// SPDX-License-Identifier: GPL-3.0-or-later
#include "ofdm.h"

namespace gr::rffi::phy {
namespace {

constexpr int polarity_period = 127;
constexpr pilot_values pilot_pattern = {1, 1, 1, -1};

// The scrambler's output from the all-ones state, with 1 as -1 and 0 as +1.
constexpr auto polarity = [] {
    std::array<float, polarity_period> signs{};
    unsigned byte = 0xff;
    for (int n = 0; n < polarity_period; ++n) {
        if (n % 8 == 0)
            byte = scrambler_byte_after(byte >> 1);
        signs[n] = (byte >> n % 8 & 1) ? -1 : 1;
    }
    return signs;
}();

pilot_values pilots(int polarity_index, int rotation) {
    const float sign = polarity[polarity_index % polarity_period];
    pilot_values values;
    for (size_t i = 0; i < values.size(); ++i)
        values[i] = sign * pilot_pattern[(i + rotation) % values.size()];
    return values;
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
