// SPDX-License-Identifier: GPL-3.0-or-later
#include "short_training.h"

#include <algorithm>

namespace gr::rffi::phy {
namespace {

// A field at 0 dB SNR correlates to 0.5; noise passes 0.36 in one window of five million.
constexpr float min_correlation = 0.36f;
constexpr float min_power_rise = 4;
constexpr int peak_wait_periods = 6;
// A rise is reported after the training field that may have caused it.
constexpr int rise_wait_periods = 21;

} // namespace

int64_t short_training_detector::progress() const {
    return (d_periods_seen - peak_wait_periods - field_periods) * short_symbol_samples;
}

void short_training_detector::consider(const period_sums* window) {
    const period_sums& before = window[-field_periods];
    const float energy = (window[0].energy + window[-1].energy) / 2;
    if (!d_rise_period && energy > min_power_rise * before.energy &&
        d_periods_seen >= field_periods + window_periods)
        d_rise_period = d_periods_seen;

    // In double, the squares neither overflow nor vanish at any scale that a float can sum.
    const auto squared = [](std::complex<double> z) { return std::norm(z); };
    const double threshold = squared(min_correlation * energy);
    if (!(squared(window->correlation) > threshold))
        return;
    const bool was_there_before =
        before.energy < 2 * energy && squared(window->correlation - before.correlation) < threshold;
    const float score = std::norm(window->correlation / energy);
    if (!was_there_before && (!d_peak || score > d_peak->score))
        d_peak = {d_periods_seen, score, window->correlation};
}

detection* short_training_detector::search(const complex* samples, int period_count,
                                           detection* out) {
    sum_periods(samples, period_count, d_previous, &d_periods[history]);
    for (int i = history; i < history + period_count; ++i) {
        // Summed afresh: a running sum would remember a NaN, or a strong burst's rounding.
        period_sums window = d_periods[i];
        for (int back = 1; back < window_periods; ++back) {
            window.correlation += d_periods[i - back].correlation;
            window.energy += d_periods[i - back].energy;
        }
        d_windows[i] = window;
    }
    for (int i = history; i < history + period_count; ++i) {
        ++d_periods_seen;
        consider(&d_windows[i]);
        if (d_peak && d_periods_seen == d_peak->period + peak_wait_periods) {
            *out++ = {progress(), std::arg(d_peak->correlation) / short_symbol_samples,
                      detection::training};
            d_peak.reset();
        }
        if (d_rise_period && d_periods_seen == *d_rise_period + rise_wait_periods) {
            *out++ = {progress(), 0, detection::energy};
            d_rise_period.reset();
        }
    }
    for (auto* sums : {&d_periods, &d_windows})
        std::copy_n(sums->begin() + period_count, history, sums->begin());
    return out;
}

} // namespace gr::rffi::phy
