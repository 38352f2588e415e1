// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/detection.h"
#include "repetition.h"

#include <deque>
#include <optional>

namespace gr::rffi::phy {

/*!
 * The first stage. Finds short training fields (17.3.3) by their 16-sample period, to within about
 * 32 samples. Where the field is missing, as after a squelch, the 64-sample period of strong long
 * symbols stands in.
 *
 * DC is removed period by period. A tone repeats too, but did so already before the field, so only
 * repetition that is new counts. Scale does not matter. Zeros give nothing; NaN and infinity hide
 * only a field that they fall into. The result does not depend on how the input is cut up.
 */
class short_training_detector {
public:
    static constexpr int step_samples = group_periods * period_samples;

    /*!
     * The next detection, or nothing if that takes more samples. `samples` must begin at or before
     * `position()`. Once they are used up it reports its progress, or the end if they are the last.
     */
    std::optional<detection> next(const sample_view& samples, bool are_last);

    //! The next sample that it will take.
    int64_t position() const { return d_periods_seen * period_samples; }

    //! Whether `next` has something to give without more samples.
    bool has_pending() const { return !d_found.empty(); }

    //! Whether `next` has given all that it ever will.
    bool has_ended() const { return d_has_seen_end && d_found.empty(); }

private:
    struct peak {
        int64_t period;
        float score;
        float cfo_rad_per_sample;
    };

    int64_t progress() const;
    void consider(int period);
    void search(const sample_view& samples);
    void finish(const sample_view& samples);

    repetition d_repetition;
    int64_t d_periods_seen = 0;
    std::optional<peak> d_peak;
    std::optional<int64_t> d_rise_period;
    std::deque<detection> d_found;
    bool d_has_seen_end = false;
};

} // namespace gr::rffi::phy
