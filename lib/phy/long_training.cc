// SPDX-License-Identifier: GPL-3.0-or-later
#include "long_training.h"

#include "fft.h"
#include "kernels.h"

#include <numeric>

namespace gr::rffi::phy {
namespace {

constexpr int lag_count = max_correlation_lags - fft_size;
constexpr int span_samples = max_correlation_lags + fft_size;
constexpr int path_reach = 8;
// Of the received energy, the share that must lie in paths near the strongest.
constexpr float min_explained_share = 0.22f;
// The two long symbols must look alike. HT-LTF, which comes singly, does not pass.
constexpr float min_likeness = 0.68f;
// The long symbol's own sidelobes stay under 0.09 of the peak's power.
constexpr float min_first_path_power = 0.16f;

using span = std::array<complex, span_samples>;

//! Without DC, and at unit mean power.
span normalised(const complex* samples) {
    const complex mean =
        std::accumulate(samples, samples + span_samples, complex()) / float(span_samples);
    span out;
    float energy = 0;
    for (int n = 0; n < span_samples; ++n) {
        out[n] = samples[n] - mean;
        energy += std::norm(out[n]);
    }
    const float scale = std::sqrt(span_samples / energy);
    for (auto& sample : out)
        sample *= scale;
    return out;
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

std::optional<detection> long_training_detector::confirm(const sample_view& samples,
                                                         const detection& rough) {
    const int64_t first_lag_index = rough.sample_index + first_long_symbol - lag_count / 2;
    if (!samples.holds(first_lag_index, span_samples))
        return {};
    const span received = normalised(samples.at(first_lag_index));

    std::array<complex, fft_size> pattern;
    fill_rotation(pattern.data(), fft_size, 0, rough.cfo_rad_per_sample);
    for (int n = 0; n < fft_size; ++n)
        pattern[n] *= d_long_symbol[n];
    std::array<complex, max_correlation_lags> match;
    correlate(received.data(), pattern.data(), max_correlation_lags, match.data());

    std::array<float, lag_count> path_power;
    for (int lag = 0; lag < lag_count; ++lag)
        path_power[lag] = std::sqrt(std::norm(match[lag]) * std::norm(match[lag + fft_size]));
    const int strongest =
        std::max_element(path_power.begin(), path_power.end()) - path_power.begin();

    complex repeat;
    float first_energy = 0, second_energy = 0;
    for (int lag = std::max(0, strongest - path_reach);
         lag <= std::min(lag_count - 1, strongest + path_reach); ++lag) {
        repeat += match[lag + fft_size] * std::conj(match[lag]);
        first_energy += std::norm(match[lag]);
        second_energy += std::norm(match[lag + fft_size]);
    }
    if (!(std::abs(repeat) > std::max(min_explained_share * fft_size,
                                      min_likeness * std::max(first_energy, second_energy))))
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
