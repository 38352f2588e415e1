// SPDX-License-Identifier: GPL-3.0-or-later
#include "modulation.h"

#include "convolutional_code.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace gr::rffi::phy {
namespace {

struct constellation_and_rate {
    int bits_per_subcarrier, code_period;
};
constexpr std::array<constellation_and_rate, 14> by_mcs = {{{1, 1},
                                                            {2, 1},
                                                            {2, 3},
                                                            {4, 1},
                                                            {4, 3},
                                                            {6, 2},
                                                            {6, 3},
                                                            {6, 5},
                                                            {8, 3},
                                                            {8, 5},
                                                            {10, 3},
                                                            {10, 5},
                                                            {12, 3},
                                                            {12, 5}}};

//! Where the k-th of `count` items goes when they are written in rows and read in columns.
int transposed(int k, int count, int columns) {
    return count / columns * (k % columns) + k / columns;
}

//! Where the k-th code bit of a symbol goes, by two permutations (17.3.5.7, 19.3.11.8.3).
int interleaved(int k, int count, int columns, int bits_per_axis) {
    const int i = transposed(k, count, columns), s = bits_per_axis;
    return s * (i / s) + (i + count - columns * i / count) % s;
}

} // namespace

const modulation* modulation::legacy(unsigned rate_bits) {
    // By R1 to R3; R4 is always 1.
    static const numerology& plan = numerology::legacy();
    static const modulation rates[] = {{plan, 6, 2}, {plan, 4, 1}, {plan, 2, 1}, {plan, 1, 1},
                                       {plan, 6, 3}, {plan, 4, 3}, {plan, 2, 3}, {plan, 1, 3}};
    return rate_bits & 8 ? &rates[rate_bits & 7] : nullptr;
}

const modulation& modulation::signal() {
    return *legacy(0b1011);
}

const modulation* modulation::of(const numerology& plan, int mcs, channel_code code,
                                 bool is_dual_carrier) {
    if (mcs >= int(by_mcs.size()))
        return nullptr;
    const auto [bits, period] = by_mcs[mcs];
    const auto& spreading = is_dual_carrier ? plan.dual_carrier : plan.single_carrier;
    if (is_dual_carrier && (bits > 4 || mcs == 2))
        return nullptr;
    if (code == channel_code::convolutional &&
        (!spreading.interleaver_columns || bits > 8 || plan.data_count() * bits % (period + 1)))
        return nullptr;

    static std::mutex mutex;
    static std::map<std::tuple<const numerology*, int, channel_code, bool>, modulation> made;
    const std::lock_guard lock(mutex);
    return &made.try_emplace({&plan, mcs, code, is_dual_carrier}, plan, bits, period, code,
                             is_dual_carrier)
                .first->second;
}

modulation::modulation(const numerology& plan, int bits_per_subcarrier, int code_period,
                       channel_code code, bool is_dual_carrier)
    : d_plan(plan), d_code(code), d_bits_per_subcarrier(bits_per_subcarrier),
      d_code_period(code_period),
      d_rms_amplitude(
          bits_per_subcarrier == 1 ? 1 : std::sqrt(2 * ((1 << bits_per_subcarrier) - 1) / 3.0f)) {
    std::vector<int> data_bins;
    for (const int k : plan.subcarriers)
        if (!plan.is_pilot(k))
            data_bins.push_back(plan.bin(k));
    const auto& spreading = is_dual_carrier ? plan.dual_carrier : plan.single_carrier;
    const int point_count = data_bins.size() >> is_dual_carrier;
    d_coded_bits = point_count * bits_per_subcarrier;
    d_segment_bits = spreading.segment_subcarriers * bits_per_subcarrier;

    std::vector<int16_t> to_code(soft_bits_per_symbol(), bit_order::none);
    std::vector<int16_t> from_code(2 * bits_per_axis() * plan.fft_size(), bit_order::none);
    if (is_dual_carrier) {
        d_twins.resize(to_code.size());
        d_twin_signs.resize(to_code.size());
    }
    for (int to = 0, k = 0; to < int(to_code.size()); ++to) {
        if (!uses_ldpc() && !is_sent(to, code_period))
            continue;
        const int place = uses_ldpc() ? k
                                      : interleaved(k, d_coded_bits, spreading.interleaver_columns,
                                                    bits_per_axis());
        ++k;
        const int point = place / bits_per_subcarrier, bit = place % bits_per_subcarrier;
        const int tone = code == channel_code::ldpc
                             ? transposed(point, point_count, point_count / spreading.tone_distance)
                             : point;
        to_code[to] = bit * plan.fft_size() + data_bins[tone];
        from_code[to_code[to]] = to;
        if (!is_dual_carrier)
            continue;
        // Every other BPSK point is negated, QPSK is conjugated, and 16-QAM swaps its bits in
        // pairs.
        const int twin_bit = bits_per_subcarrier == 4 ? bit ^ 1 : bit;
        const bool is_negated = bits_per_subcarrier == 1 ? (point + point_count) % 2
                                                         : bits_per_subcarrier == 2 && bit == 1;
        d_twins[to] = twin_bit * plan.fft_size() + data_bins[tone + point_count];
        d_twin_signs[to] = is_negated ? -1 : 1;
    }
    if (uses_ldpc() && !plan.is_like_legacy()) {
        d_tones = {plan.fft_size(), bits_per_subcarrier, {}};
        for (int point = 0; point < point_count; ++point)
            d_tones.bins.push_back(to_code[point * bits_per_subcarrier]);
        return;
    }
    d_to_code = bit_order(to_code);
    if (plan.is_like_legacy())
        d_from_code = bit_order(from_code);
}

void modulation::add_twins(const soft_bit* demapped, soft_bit* out) const {
    for (size_t n = 0; n < d_twins.size(); ++n)
        out[n] = (out[n] + d_twin_signs[n] * demapped[d_twins[n]]) / 2;
}

} // namespace gr::rffi::phy
