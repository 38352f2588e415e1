// SPDX-License-Identifier: GPL-3.0-or-later
#include "ofdm.h"

#include <algorithm>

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

pilot_values legacy_pilots(int symbol) {
    return pilots(symbol, 0);
}

pilot_values ht_pilots(int symbol) {
    return pilots(symbol + 3, symbol);
}

void fill_rotation(complex* out, int count, double step_rad) {
    // Doubling the filled part keeps the products independent, and their errors from piling up.
    out[0] = 1;
    auto turn = std::polar(1.0, step_rad);
    for (int filled = 1; filled < count; filled *= 2, turn *= turn)
        std::transform(out, out + std::min(filled, count - filled), out + filled,
                       [by = complex(turn)](complex value) { return value * by; });
}

} // namespace gr::rffi::phy
