// SPDX-License-Identifier: GPL-3.0-or-later
#include "long_training.h"

#include "phy/fft.h"
#include "symbol_kernels.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {
namespace {

// The exact start is at most this much before the rough one, and takes this many samples after it.
constexpr int max_correction = 80;
constexpr int lookahead = 384;
constexpr int lag_count = max_correlation_lags - fft_size;
constexpr int span_samples = max_correlation_lags + fft_size;
constexpr int path_lags = long_guard_samples + 1;
// The share of the received energy that the paths explain, the strongest counted twice because a
// chance match is diffuse. Short symbols or data reach 0.6, and long symbols at 0 dB SNR 1.05.
constexpr float min_explained_share = 0.78f;
// The two long symbols must match alike. HT-LTF comes singly, and one symbol too early the guard
// interval matches half as well.
constexpr float min_likeness = 0.66f;
// The long symbol's own sidelobes stay under 0.09 of the peak's power.
constexpr float min_first_path_power = 0.16f;

using span = std::array<complex, span_samples>;

//! Without DC, and at unit power in the middle, where the long symbols should be.
span normalised(const complex* samples) {
    constexpr int middle = lag_count / 2, count = 2 * fft_size;
    const complex dc = mean(samples + middle, count);
    const float scale = std::sqrt(count / energy(samples + middle, count, dc));
    span out;
    std::transform(samples, samples + span_samples, out.begin(),
                   [&](complex sample) { return (sample - dc) * scale; });
    return out;
}

//! The first of the `path_lags` lags, around the strongest, that hold the most power.
int busiest_lags(const std::array<float, lag_count>& path_power, int strongest) {
    int best = std::max(0, strongest - path_lags + 1);
    float gain = 0, best_gain = 0;
    for (int first = best; first < strongest && first + path_lags < lag_count; ++first) {
        gain += path_power[first + path_lags] - path_power[first];
        if (gain > best_gain) {
            best_gain = gain;
            best = first + 1;
        }
    }
    return best;
}

} // namespace

long_training_detector::long_training_detector() {
    fft transform(fft_size);
    std::fill_n(transform.input(), fft_size, 0);
    // Mirrored subcarriers turn the forward transform into the inverse.
    for (int k = -legacy_edge; k <= legacy_edge; ++k)
        transform.input()[-k & (fft_size - 1)] =
            long_training_value(k) / std::sqrt(2.0f * legacy_edge * fft_size);
    std::copy_n(transform.transform(), fft_size, d_long_symbol.begin());
}

std::optional<detection> long_training_detector::next(stage_input& input) {
    if (input.next == input.end)
        return {};
    const detection rough = *input.next;
    if (rough.found == detection::end_of_input)
        return *input.next++;
    d_progress = rough.sample_index - max_correction;
    const bool is_training = rough.found == detection::training;
    if (is_training && !input.reaches(rough.sample_index + lookahead))
        return {};
    ++input.next;
    if (!is_training)
        return detection{d_progress, 0, rough.found};
    const sample_view near = input.samples.slice(d_progress, rough.sample_index + lookahead);
    const auto exact = confirm(near, rough);
    return exact && near.holds(exact->sample_index + preamble_offset, preamble_samples)
               ? exact
               : detection{d_progress, 0, detection::nothing};
}

std::optional<detection> long_training_detector::confirm(const sample_view& samples,
                                                         const detection& rough) {
    const int64_t first_lag_index = rough.sample_index + first_long_symbol - lag_count / 2;
    if (!samples.holds(first_lag_index, span_samples))
        return {};
    samples.slice(first_lag_index, first_lag_index + span_samples).prefetch();
    const span received = normalised(samples.at(first_lag_index));

    std::array<complex, fft_size> pattern;
    fill_rotation(pattern.data(), fft_size, rough.cfo_rad_per_sample);
    for (int n = 0; n < fft_size; ++n)
        pattern[n] *= d_long_symbol[n];
    std::array<complex, max_correlation_lags> match;
    correlate(received.data(), pattern.data(), max_correlation_lags, match.data());

    std::array<float, lag_count> path_power;
    for (int lag = 0; lag < lag_count; ++lag)
        path_power[lag] = std::sqrt(std::norm(match[lag]) * std::norm(match[lag + fft_size]));
    const int strongest = index_of_highest(path_power.data(), lag_count);

    // Weighting by power keeps noise, and peaks of the SIGNAL symbol, out of the comparison.
    complex explained, repeat;
    float first_symbol = 0, second_symbol = 0;
    const int first_lag = busiest_lags(path_power, strongest);
    for (int lag = first_lag; lag < first_lag + path_lags; ++lag) {
        const complex product = match[lag + fft_size] * std::conj(match[lag]);
        explained += product;
        repeat += path_power[lag] * product;
        first_symbol += path_power[lag] * std::norm(match[lag]);
        second_symbol += path_power[lag] * std::norm(match[lag + fft_size]);
    }
    const float received_energy = energy(&received[strongest], 2 * fft_size) / 2;
    if (!(std::abs(explained) + path_power[strongest] > min_explained_share * received_energy &&
          std::abs(repeat) > min_likeness * std::max(first_symbol, second_symbol)))
        return {};

    int first_path = std::max(1, strongest - long_guard_samples + 1);
    while (first_path < strongest &&
           !(path_power[first_path] > min_first_path_power * path_power[strongest] &&
             path_power[first_path] >= path_power[first_path + 1]))
        ++first_path;
    const int64_t start = first_lag_index + first_path - first_long_symbol;
    if (d_last_start && start < *d_last_start + 2 * long_guard_samples)
        return {};
    d_last_start = start;

    const float residual_rad =
        std::arg(repeat * std::polar(1.0f, -rough.cfo_rad_per_sample * fft_size));
    return detection{start, rough.cfo_rad_per_sample + residual_rad / fft_size,
                     detection::training};
}

} // namespace gr::rffi::phy
