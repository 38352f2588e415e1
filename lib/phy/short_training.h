// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "repetition.h"
#include "sample_view.h"

#include <optional>

namespace gr::rffi::phy {

/*!
 * Finds short training fields (17.3.3) by their 16-sample period, to within about 32 samples. Where
 * the field is missing, as after a squelch, the 64-sample period of strong long symbols stands in.
 *
 * DC is removed period by period. A tone repeats too, but did so already before the field, so only
 * repetition that is new counts. Scale does not matter. Zeros give nothing; NaN and infinity hide
 * only a field that they fall into. The result does not depend on how the input is cut up.
 */
class short_training_detector {
public:
    static constexpr int step_samples = group_periods * period_samples;
    //! The most that one call of `search` or `finish` writes.
    static constexpr int max_detections = max_periods / 4;

    //! Takes some whole steps from `position()` on, if there is one. Returns the end of its output.
    detection* search(const sample_view& samples, detection* out);

    //! Takes the last, incomplete step and reports what is pending.
    detection* finish(const sample_view& samples, detection* out);

    //! The next sample that it will take.
    int64_t position() const { return d_periods_seen * period_samples; }

    //! No later detection will lie before this sample.
    int64_t progress() const;

private:
    struct peak {
        int64_t period;
        float score;
        float cfo_rad_per_sample;
    };

    void consider(int period);

    repetition d_repetition;
    int64_t d_periods_seen = 0;
    std::optional<peak> d_peak;
    std::optional<int64_t> d_rise_period;
};

} // namespace gr::rffi::phy
