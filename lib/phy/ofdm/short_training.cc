// SPDX-License-Identifier: GPL-3.0-or-later
#include "short_training.h"

namespace gr::rffi::phy {
namespace {

// Short symbols tell CFO over a four times wider range, so they win unless they are poor.
constexpr float long_score_weight = 0.4f;
constexpr int peak_wait_periods = 6;
// A rise is reported after the training field that may have caused it.
constexpr int rise_wait_periods = 21;
// Until then, "before" is the silence that precedes the input.
constexpr int first_rise_period = long_peak_periods + short_field_periods + 8;

} // namespace

int64_t short_training_detector::progress() const {
    return position() -
           (peak_wait_periods + long_peak_periods + short_field_periods) * period_samples;
}

void short_training_detector::consider(int period) {
    const repetition& r = d_repetition;
    const auto offer = [&](float score, complex correlation, int lag_samples) {
        if (score > (d_peak ? d_peak->score : 0))
            d_peak = {d_periods_seen, score, std::arg(correlation) / lag_samples};
    };
    const complex_series& shorts = r.last_four.short_correlation;
    const int short_end = period - long_peak_periods;
    offer(*r.short_score.at(period), shorts[short_end] + shorts[short_end - 4], period_samples);
    offer(*r.long_score.at(period) * long_score_weight, r.last_four.long_correlation[period],
          fft_size);
    if (*r.power_rise.at(period) > 0 && !d_rise_period && d_periods_seen >= first_rise_period)
        d_rise_period = d_periods_seen;
}

void short_training_detector::search(const sample_view& samples) {
    const int period_count =
        std::min<int64_t>((samples.end - position()) / step_samples * group_periods, max_periods);
    repetition& r = d_repetition;
    r.measure(samples.at(position()), period_count);

    const int64_t first_period = d_periods_seen;
    for (int i = 0; i < period_count; ++i) {
        const float activity = *r.short_score.at(i) + *r.long_score.at(i) + *r.power_rise.at(i);
        if (activity == 0 && !d_peak && !d_rise_period)
            continue;
        d_periods_seen = first_period + i + 1;
        consider(i);
        if (d_peak && d_periods_seen == d_peak->period + peak_wait_periods) {
            d_found.push_back({progress(), d_peak->cfo_rad_per_sample, detection::training});
            d_peak.reset();
        }
        if (d_rise_period && d_periods_seen == *d_rise_period + rise_wait_periods) {
            d_found.push_back({progress(), 0, detection::energy});
            d_rise_period.reset();
        }
    }
    d_periods_seen = first_period + period_count;
    if (!samples.holds(position(), step_samples) && !d_has_seen_end)
        d_found.push_back({progress(), 0, detection::nothing});
}

void short_training_detector::finish(const sample_view& samples) {
    // Unlike zeros, NaN makes no edge that a DC or a tone could turn into a detection.
    std::array<complex, 3 * step_samples> padded;
    const auto rest = std::copy(samples.at(position()), samples.at(samples.end), padded.begin());
    std::fill(rest, padded.end(), NAN);
    d_has_seen_end = true;
    search({padded.data(), position(), position() + int64_t(padded.size())});
    d_found.push_back({samples.end, 0, detection::end_of_input});
}

std::optional<detection> short_training_detector::next(const sample_view& samples, bool are_last) {
    while (d_found.empty() && samples.holds(position(), step_samples))
        search(samples);
    if (d_found.empty() && are_last && !d_has_seen_end)
        finish(samples);
    if (d_found.empty())
        return {};
    const detection first = d_found.front();
    d_found.pop_front();
    return first;
}

} // namespace gr::rffi::phy
