// SPDX-License-Identifier: GPL-3.0-or-later
#include "short_training.h"

#include <algorithm>

namespace gr::rffi::phy {
namespace {

// Over 8 periods, a field at 0 dB SNR correlates to 0.5, and noise to 0.36 once in five million.
constexpr float min_short_correlation = 0.36f;
// Over 4 periods, the guard intervals of any OFDM burst correlate to 0.25.
constexpr float min_long_correlation = 0.68f;
// Short symbols tell CFO over a four times wider range, so they win unless they are poor.
constexpr float long_score_weight = 0.4f;
constexpr float min_power_rise = 4;

constexpr int short_field_periods = short_training_end / short_symbol_samples;
// The long symbols' correlation peaks this much later than the short symbols'.
constexpr int long_peak_periods = 9;
constexpr int peak_wait_periods = 6;
// A rise is reported after the training field that may have caused it.
constexpr int rise_wait_periods = 21;
// Until then, "before" is the silence that precedes the input.
constexpr int first_rise_period = long_peak_periods + short_field_periods + 8;

//! A correlation, and the energy that it would equal if the samples repeated exactly.
struct window {
    complex correlation;
    float energy;

    //! Whether the share that repeats, and the share that did not before, both reach the given one.
    bool newly_repeats(float share, const window& before) const {
        // In double, the squares neither overflow nor vanish at any scale that a float can sum.
        const auto squared = [](std::complex<double> z) { return std::norm(z); };
        const double threshold = squared(share * energy);
        return squared(correlation) > threshold &&
               !(before.energy < 2 * energy &&
                 squared(correlation - before.correlation) < threshold);
    }
    float score() const { return std::norm(correlation / energy); }
};

window short_window(const period_sums* quad) {
    return {quad[0].short_correlation + quad[-4].short_correlation,
            (quad[0].energy + quad[-1].energy + quad[-4].energy + quad[-5].energy) / 2};
}

window long_window(const period_sums* quad) {
    return {quad[0].long_correlation, (quad[0].energy + quad[-4].energy) / 2};
}

} // namespace

int64_t short_training_detector::progress() const {
    return (d_periods_seen - peak_wait_periods - long_peak_periods - short_field_periods) *
           short_symbol_samples;
}

void short_training_detector::offer(float score, complex correlation, int lag_samples) {
    if (!d_peak || score > d_peak->score)
        d_peak = {d_periods_seen, score, std::arg(correlation) / lag_samples};
}

void short_training_detector::consider(const period_sums* latest) {
    const period_sums* const short_end = latest - long_peak_periods;
    const period_sums* const burst_start = short_end - short_field_periods;
    const window shorts = short_window(short_end), before = short_window(burst_start);
    if (shorts.newly_repeats(min_short_correlation, before))
        offer(shorts.score(), shorts.correlation, short_symbol_samples);

    const window longs = long_window(latest);
    if (longs.newly_repeats(min_long_correlation, long_window(burst_start)) &&
        short_window(latest).score() < longs.score() / 4)
        offer(long_score_weight * longs.score(), longs.correlation, fft_size);

    if (shorts.energy > min_power_rise * before.energy && !d_rise_period &&
        d_periods_seen >= first_rise_period)
        d_rise_period = d_periods_seen;
}

detection* short_training_detector::search(const complex* samples, int period_count,
                                           detection* out) {
    sum_periods(samples, d_periods_seen, period_count, d_recent, &d_periods[history]);
    // Summed afresh: a running sum would remember a NaN, or a strong burst's rounding.
    for (int i = history; i < history + period_count; ++i) {
        period_sums quad = d_periods[i];
        for (int back = 1; back < 4; ++back) {
            quad.short_correlation += d_periods[i - back].short_correlation;
            quad.long_correlation += d_periods[i - back].long_correlation;
            quad.energy += d_periods[i - back].energy;
        }
        d_quads[i] = quad;
    }
    for (int i = history; i < history + period_count; ++i) {
        ++d_periods_seen;
        consider(&d_quads[i]);
        if (d_peak && d_periods_seen == d_peak->period + peak_wait_periods) {
            *out++ = {progress(), d_peak->cfo_rad_per_sample, detection::training};
            d_peak.reset();
        }
        if (d_rise_period && d_periods_seen == *d_rise_period + rise_wait_periods) {
            *out++ = {progress(), 0, detection::energy};
            d_rise_period.reset();
        }
    }
    for (auto* sums : {&d_periods, &d_quads})
        std::copy_n(sums->begin() + period_count, history, sums->begin());
    return out;
}

} // namespace gr::rffi::phy
