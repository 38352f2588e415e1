// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "numerology.h"

namespace gr::rffi::phy {

/*!
 * Makes a channel for all subcarriers out of a training symbol that may fill only some, with a
 * Wiener filter across frequency. Mallows' Cp picks the spread of delays that the filter allows
 * for, or none at all for a beamformer whose phase jumps.
 */
class smoother {
public:
    //! For training on every `step`-th subcarrier (1, 2 or 4), perhaps without the pilots.
    smoother(const numerology& plan, int step, bool skips_pilots);

    //! From 0 for noise to 1 for a channel, in the worst 20 MHz of a received training symbol.
    float coherence(const complex* training) const;

    //! `noise_power` is that of each bin of `training`. Unused bins get 0; NaN gives NaN.
    void estimate(const complex* training, float noise_power, complex* channel);

private:
    static constexpr int tap_count = 8;
    static constexpr std::array spreads_samples = {1.5, 5.0, 13.0}; //!< Either side of the mean.
    static constexpr int snr_step_db = 8, snr_steps = 7;

    struct filter {
        //! For each subcarrier. Each tap stands twice, for a real and an imaginary part.
        std::vector<std::array<float, 2 * tap_count>> taps;
        float own_share = 0; //!< The sum of the taps that trained subcarriers have on themselves.
    };

    const filter& filter_for(int spread, int snr_step);
    complex filtered(const filter& by, int subcarrier_index) const;

    const numerology& d_plan;
    int d_step;
    std::vector<int> d_trained;      // Indices into the plan's subcarriers.
    std::vector<int> d_trained_bins; // Of those,
    std::vector<complex> d_unsent;   // and what takes the training symbol's own value out.
    std::vector<int> d_first_tap;    // For each subcarrier, the first trained one that it takes.
    std::vector<complex> d_values, d_delay;
    filter d_filters[spreads_samples.size()][snr_steps];
};

} // namespace gr::rffi::phy
