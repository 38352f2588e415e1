// SPDX-License-Identifier: GPL-3.0-or-later
// How much the input repeats itself, period by period of 16 samples: the one kernel that sees every
// sample. It is vectorised for the processor found at run time.
#pragma once

#include "ofdm.h"

#include <cstring>

namespace gr::rffi::phy {

constexpr int period_samples = short_symbol_samples;
//! Periods are measured in groups of this many, one to a lane of the widest vector.
constexpr int group_periods = 16;
constexpr int max_periods = 16 * group_periods;
constexpr int history_periods = 2 * group_periods;

constexpr int short_field_periods = short_training_end / period_samples;
//! The long symbols' correlation peaks this much later than the short symbols'.
constexpr int long_peak_periods = 9;

// Over 8 periods, a field at 0 dB SNR correlates to 0.5, and noise to 0.36 once in five million.
constexpr float min_short_correlation = 0.36f;
// Over 4 periods, the guard intervals of any OFDM burst correlate to 0.25.
constexpr float min_long_correlation = 0.68f;
constexpr float min_power_rise = 4;

//! A value for each period of this call, from index 0, and for the `history_periods` before them.
struct alignas(64) period_series {
    float values[history_periods + max_periods] = {};

    float* at(int period) { return values + history_periods + period; }
    const float* at(int period) const { return values + history_periods + period; }

    void keep_history(int period_count) {
        std::memmove(values, values + period_count, history_periods * sizeof(float));
    }
};

struct complex_series {
    period_series re, im;

    complex operator[](int period) const { return {*re.at(period), *im.at(period)}; }
};

//! Sums over samples less the mean of their period, which takes DC out.
struct repetition_sums {
    complex_series short_correlation; //!< With the samples a short symbol earlier.
    complex_series long_correlation;  //!< With the samples a long symbol earlier.
    period_series energy;
};

/*!
 * A score is a squared correlation coefficient. It is 0 if that is under its threshold, if the same
 * correlation was there before the burst (a tone), or if its window holds NaN or infinity.
 */
struct repetition {
    period_series short_score; //!< Of the 8 periods that end `long_peak_periods` before this one.
    period_series long_score;  //!< Of the last 4 periods, unless they repeat as short symbols do.
    period_series power_rise;  //!< 1 where those 8 periods are stronger than the time before them.
    repetition_sums last_four; //!< Over each period and the three before it.

    //! Takes the next periods: a multiple of `group_periods`, and at most `max_periods`.
    void measure(const complex* samples, int period_count);

    // The kernel's own state.
    repetition_sums each;
    complex_series totals;
    spectrum recent_samples{};
    int last_period_count = 0;
};

} // namespace gr::rffi::phy
