// SPDX-License-Identifier: GPL-3.0-or-later
// How far samples reach, and how they crowd there. These keep the promises of kernels.h.
#pragma once

#include "sample_view.h"

namespace gr::rffi::phy {

//! Of no samples, the mean is 0 and the rest infinite.
struct extent {
    complex mean;
    complex high, low; //!< The corners of the box that holds every sample.
    float least_step;  //!< The least change of a part from one sample to the next, 0 aside.

    float highest() const { return std::max(high.real(), high.imag()); }
    float lowest() const { return std::min(low.real(), low.imag()); }
};

extent measure_extent(const complex* samples, int count);

inline float near_limit_width(const extent& range) {
    return (range.highest() - range.lowest()) / 20;
}

struct crowding {
    int at_limits;   //!< Parts that equal the highest or the lowest.
    int near_limits; //!< Other parts within `near_limit_width` of those.
    int in_corners;  //!< Samples further from the mean along a diagonal than any is along an axis.
};

crowding count_crowding(const complex* samples, int count, const extent& range);

} // namespace gr::rffi::phy
