// SPDX-License-Identifier: GPL-3.0-or-later
#include "modulation.h"

#include "convolutional_code.h"

#include <algorithm>

namespace gr::rffi::phy {

const modulation* modulation::legacy(unsigned rate_bits) {
    // By R1 to R3; R4 is always 1.
    static const modulation rates[] = {
        {legacy_edge, 6, 2}, {legacy_edge, 4, 1}, {legacy_edge, 2, 1}, {legacy_edge, 1, 1},
        {legacy_edge, 6, 3}, {legacy_edge, 4, 3}, {legacy_edge, 2, 3}, {legacy_edge, 1, 3}};
    return rate_bits & 8 ? &rates[rate_bits & 7] : nullptr;
}

const modulation& modulation::mcs(int index) {
    static const modulation schemes[] = {{ht_edge, 1, 1}, {ht_edge, 2, 1}, {ht_edge, 2, 3},
                                         {ht_edge, 4, 1}, {ht_edge, 4, 3}, {ht_edge, 6, 2},
                                         {ht_edge, 6, 3}, {ht_edge, 6, 5}, {ht_edge, 8, 3}};
    return schemes[index];
}

const modulation& modulation::signal() {
    return *legacy(0b1011);
}

modulation::modulation(int edge_subcarrier, int bits_per_subcarrier, int code_period)
    : d_edge_subcarrier(edge_subcarrier), d_bits_per_subcarrier(bits_per_subcarrier),
      d_code_period(code_period),
      d_rms_amplitude(
          bits_per_subcarrier == 1 ? 1 : std::sqrt(2 * ((1 << bits_per_subcarrier) - 1) / 3.0f)) {
    std::vector<int> data_bins;
    for (int k = -edge_subcarrier; k <= edge_subcarrier; ++k)
        if (k != 0 && !std::count(pilot_subcarriers.begin(), pilot_subcarriers.end(), k))
            data_bins.push_back(k & (fft_size - 1));
    const int coded_bits = data_bins.size() * bits_per_subcarrier;
    d_data_bits_per_symbol = coded_bits * code_period / (code_period + 1);

    // The interleaver's two permutations (17.3.5.7, 19.3.11.8.3).
    const int columns = edge_subcarrier == ht_edge ? 13 : 16;
    const int s = bits_per_axis();
    std::vector<int16_t> to_code(2 * d_data_bits_per_symbol, bit_order::none);
    std::vector<int16_t> from_code(2 * s * fft_size, bit_order::none);
    for (int to = 0, k = 0; to < 2 * d_data_bits_per_symbol; ++to) {
        if (!is_sent(to, code_period))
            continue;
        const int i = coded_bits / columns * (k % columns) + k / columns;
        const int j = s * (i / s) + (i + coded_bits - columns * i / coded_bits) % s;
        const int from = j % bits_per_subcarrier * fft_size + data_bins[j / bits_per_subcarrier];
        to_code[to] = from;
        from_code[from] = to;
        ++k;
    }
    d_to_code = bit_order(to_code);
    d_from_code = bit_order(from_code);
}

} // namespace gr::rffi::phy
