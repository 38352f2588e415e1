// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "chip_sampler.h"

namespace gr::rffi::phy::dsss {

/*!
 * The turn-on transient, defined as for the `hardware` features: how far the frequency lies above
 * the settled one, at the knots of a cubic spline. They count from 32 samples into the burst.
 */
class transient {
public:
    static constexpr std::array knots = {16, 48, 80, 120, 160};
    //! It is measured on so many of a burst's first chips.
    static constexpr int chip_count = 176;

    struct estimate {
        float value, error;
    };

    //! The first values of both signals left the transmitter `first_sample` samples into the burst.
    transient(const half_chips& received, const half_chips& expected, float first_sample);

    /*!
     * In radians a sample, given what `received` still had of the settled frequency, the `noise` in
     * each half chip, and the variance that phase noise adds in one sample. All NaN if the start is
     * missing or has another gain.
     */
    std::array<estimate, knots.size()> frequencies(float settled_rad_per_sample, float noise,
                                                   float phase_wander) const;

    static constexpr int group_chips = 4, first_chip = 20;
    static constexpr int group_count = (chip_count - first_chip) / group_chips;

private:
    float d_first_sample;
    std::array<complex, group_count> d_gains;
    std::array<float, group_count> d_energies;
};

} // namespace gr::rffi::phy::dsss
