// SPDX-License-Identifier: GPL-3.0-or-later
// What a channel estimate, taken subcarrier by subcarrier from a training symbol, can tell.
#pragma once

#include "ofdm.h"

namespace gr::rffi::phy {

//! Mean power over the used subcarriers; the others must be zero.
float mean_power(const spectrum& channel, int edge_subcarrier);

//! The same channel as seen by an FFT window that opens this many samples earlier.
void advance_window(spectrum& channel, double samples);

/*!
 * Takes noise out of an estimate: keeps as many polynomial terms across frequency as stand clear of
 * `noise_power`, the variance of each subcarrier's estimate. A flat channel keeps one or two, and a
 * long one at high SNR all of them. Unused subcarriers must be zero.
 */
void smooth(spectrum& channel, int edge_subcarrier, float noise_power);

//! The power that arrives at each delay.
class delay_profile {
public:
    //! `channel` is a legacy estimate whose window opened `window_advance` samples early.
    void measure(const spectrum& channel, float noise_power, int window_advance);

    //! How many samples early an FFT window should open to take in least of other symbols.
    int best_window_advance(int guard_samples) const;

private:
    static constexpr int earliest_delay = -16;

    std::array<float, 48> d_power;
};

} // namespace gr::rffi::phy
