// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "numerology.h"

#include "phy/fft.h"

#include <map>

namespace gr::rffi::phy {

//! The FFT of a symbol that is longer or wider than a legacy one, from samples that may span more.
class long_transform {
public:
    //! Where a burst lies in samples at `rate_multiple` times 20 MS/s.
    struct tuning {
        int rate_multiple;
        double centre_rad_per_sample; //!< Of the burst's channel, in those samples.
        complex dc;
        float scale;
    };

    //! The part of a symbol that is transformed. Its times are in the view's own samples.
    struct window {
        int64_t first;
        int count;        //!< It is padded with zeros to a whole symbol.
        double phase_rad; //!< The carrier's at the first sample,
        double cfo_rad_per_sample;
        double delay_samples; //!< and how much later than that the window should have opened.
    };

    //! Writes the plan's bins. Samples outside the view read as silence.
    void run(const sample_view& samples, const tuning& band, const window& part,
             const numerology& plan, complex* out);

private:
    std::map<int, fft> d_ffts;
    std::vector<complex> d_rotation;
};

} // namespace gr::rffi::phy
