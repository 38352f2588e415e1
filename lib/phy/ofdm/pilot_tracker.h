// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ofdm.h"

#include "phy/trend_filter.h"

namespace gr::rffi::phy {

//! Follows a burst's carrier phase, sampling clock and gain, relative to its channel estimate.
class pilot_tracker {
public:
    using pilot_samples = std::array<complex, pilot_subcarriers.size()>;

    //! Begins a burst whose CFO is known to the given variance.
    void start(double cfo_rad_per_sample, double cfo_variance);

    /*!
     * Takes a new channel estimate, made at the present time, as the reference. `weights` is its
     * conjugate over each subcarrier's noise power.
     */
    void set_channel(const spectrum& channel, const spectrum& weights);

    //! Moves the present to this many samples after the burst's start.
    void advance_to(int offset);

    //! Learns from pilots already corrected by the predictions below. Ignores NaN and outliers.
    void observe(const pilot_samples& received, const pilot_values& sent);

    double phase_rad() const { return d_phase.value; }
    double cfo_rad_per_sample() const { return d_phase.rate; }
    //! How late the symbols have come to arrive. Never more than max_delay_samples either way.
    double delay_samples() const;
    //! By what share the transmitter's sampling clock is fast.
    float clock_error() const { return -d_delay.rate; }
    float gain() const { return d_gain.value; }

    //! 200 ppm over the longest burst; the standard allows 25 ppm at each end.
    static constexpr int max_delay_samples = 22;

private:
    trend_filter d_phase, d_delay, d_gain;
    int d_offset = 0;
    pilot_samples d_weights;
    float d_snr = 0;    // Summed over the pilots.
    float d_centre = 0; // The pilots' mean subcarrier, weighted by SNR,
    float d_spread = 0; // and the weighted sum of squares about it.
};

} // namespace gr::rffi::phy
