// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ofdm.h"

namespace gr::rffi::phy {

//! A Kalman filter for a quantity that changes at a nearly steady rate. Time is in samples.
struct trend_filter {
    double value = 0;
    double rate = 0;
    double value_variance = 0;
    double rate_variance = 0;
    double covariance = 0;

    //! The two wanders are the variance that one sample adds to the value and to the rate.
    void predict(double samples, double value_wander, double rate_wander);
    void correct(double error, double error_variance);
    //! Makes the present the new reference, keeping what is known of the rate.
    void restart(double new_value, double variance);
};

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
