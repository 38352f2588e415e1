// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "kernels.h"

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
    static constexpr int max_periods = 512;
    static constexpr int max_detections = max_periods / 4;

    //! Takes the next `period_count` <= max_periods periods; returns the end of what it wrote.
    detection* search(const complex* samples, int period_count, detection* out);

    //! No later detection will lie before this sample.
    int64_t progress() const;

private:
    static constexpr int history = 32;

    struct peak {
        int64_t period;
        float score;
        float cfo_rad_per_sample;
    };

    void consider(const period_sums* latest);
    void offer(float score, complex correlation, int lag_samples);

    spectrum d_recent{};
    // Each starts with `history` entries from the call before.
    std::array<period_sums, history + max_periods> d_periods{};
    std::array<period_sums, history + max_periods> d_quads{}; // Sums over four periods.
    int64_t d_periods_seen = 0;
    std::optional<peak> d_peak;
    std::optional<int64_t> d_rise_period;
};

} // namespace gr::rffi::phy
