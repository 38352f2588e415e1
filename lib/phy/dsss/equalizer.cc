// SPDX-License-Identifier: GPL-3.0-or-later
#include "equalizer.h"

namespace gr::rffi::phy::dsss {
namespace {

// Both relative to a chip's energy. Trusting the channel further only lengthens the filters.
constexpr float min_noise = 0.01f, min_tap_power = 1e-3f;

//! How many of the taps are worth their cost.
template <size_t size>
int useful_count(const std::array<complex, size>& taps) {
    int count = size;
    while (count > 1 && !(std::norm(taps[count - 1]) > min_tap_power))
        --count;
    return count;
}

} // namespace

void equalizer::design(const channel& estimate) {
    chip_response h = estimate.response;
    h.drop_outer_taps(min_tap_power * h.energy());
    d_matched = h.conjugate();

    // The autocorrelation of the matched filter's output, for chips of unit power.
    std::array<complex, channel_taps + whitening_taps> r{};
    for (int half = 0; half < 2; ++half)
        for (int tap = h.first; tap < h.end; ++tap)
            for (int lag = 0; lag < h.end - tap; ++lag)
                r[lag] += d_matched.taps[half][tap] * h.taps[half][tap + lag];
    r[0] += std::max(estimate.noise, min_noise * r[0].real());

    // Levinson's recursion finds the filter that leaves nothing of the chips to come.
    auto& w = d_whitening = {1};
    float gain = r[0].real();
    for (int order = 1; order < whitening_taps; ++order) {
        complex left = 0;
        for (int i = 0; i < order; ++i)
            left += w[i] * std::conj(r[order - i]);
        const complex reflection = -left / gain;
        const auto before = w;
        for (int i = 1; i <= order; ++i)
            w[i] += reflection * std::conj(before[order - i]);
        gain *= 1 - std::norm(reflection);
    }
    d_whitening_count = useful_count(w);

    d_echo = {};
    for (int i = 0; i < d_whitening_count; ++i) {
        w[i] /= gain;
        for (int lag = 0; lag < channel_taps; ++lag)
            d_echo[lag] += w[i] * r[lag + i];
    }
    d_echo_chips = useful_count(d_echo) - 1;
}

planar equalizer::equalize(half_chips& received, int count) {
    for (int half = 0; half < 2; ++half)
        filter(received[half].at(d_matched.first), &d_matched.taps[half][d_matched.first],
               d_matched.end - d_matched.first, count + d_whitening_count,
               half ? output::add : output::replace, d_combined.at(0));
    filter(d_combined.at(0), d_whitening.data(), d_whitening_count, count, output::replace,
           d_equalized.at(0));
    return d_equalized.at(0);
}

} // namespace gr::rffi::phy::dsss
