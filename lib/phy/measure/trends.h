// SPDX-License-Identifier: GPL-3.0-or-later
// What the course of a burst's phase and gain shows, whatever its modulation.
#pragma once

#include "phy/sample_view.h"

#include <gnuradio/rffi/measurements.h>

#include <cmath>
#include <vector>

namespace gr::rffi::phy {

constexpr float db_per_neper = 8.685890f;

struct estimate {
    float value, error;
};
constexpr estimate unknown = {NAN, NAN};

//! A burst's phase and gain, averaged over about 4 us.
struct gain_point {
    int offset;      //!< From the burst's start, in samples.
    float phase_rad; //!< Unwrapped.
    float log_gain;  //!< Natural logarithm of the amplitude.
    float variance;  //!< Of each of the two, from noise.
};

//! Takes this CFO out of the gain's phase, and unwraps what is left against the last point.
void add_gain_point(std::vector<gain_point>& points, int offset, complex gain,
                    double cfo_rad_per_sample, float variance);

//! The droop compares these two stretches, so that it means the same in a burst of any length.
constexpr int early_droop_offset = 640, late_droop_offset = 2400, droop_samples = 320;

//! Sets CFO, phase noise and droop, as far as the points show them. They come earliest first, with
//! the given CFO taken out.
void report_trends(const std::vector<gain_point>& points, double cfo_rad_per_sample,
                   measurements& out);

//! Sets the three fields of a complex measurement. `variance` is twice that of each part.
inline void report(complex value, float variance, float& re, float& im, float& error) {
    re = value.real();
    im = value.imag();
    error = std::sqrt(variance / 2);
}

} // namespace gr::rffi::phy
