// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "numerology.h"

#include "phy/trend_filter.h"

#include <optional>

namespace gr::rffi::phy {

//! What one symbol's pilots show of the carrier.
struct pilot_phase {
    int offset;
    double phase_rad; //!< Unwrapped.
    float variance;
};

/*!
 * Follows a burst's carrier phase, sampling clock and gain, relative to its channel estimate. Times
 * are in samples at 20 MS/s.
 */
class pilot_tracker {
public:
    using pilot_samples = std::array<complex, max_pilots>;

    //! Begins a burst whose CFO is known to the given variance.
    void start(double cfo_rad_per_sample, double cfo_variance);

    //! The channel at the plan's pilots. `weights` is its conjugate over each one's noise power.
    void set_channel(const numerology& plan, const pilot_samples& channel,
                     const pilot_samples& weights);
    //! Takes the present as the reference: that channel has just been estimated.
    void restart();
    //! From now on it follows a carrier that far from the last, which the clock's error moves.
    void move_carrier(double rad_per_sample);

    //! Moves the present to this many samples after the burst's start.
    void advance_to(int offset);

    //! Learns from pilots already corrected by the predictions below. Ignores NaN and outliers.
    std::optional<pilot_phase> observe(const pilot_samples& received, pilot_values sent);

    double phase_rad() const { return d_phase.value; }
    double cfo_rad_per_sample() const { return d_phase.rate; }
    //! How late the symbols have come to arrive. Never more than max_delay_samples either way.
    double delay_samples() const;
    //! By what share the transmitter's sampling clock is fast.
    float clock_error() const { return -d_delay.rate; }
    float clock_variance() const { return d_delay.rate_variance; }
    float gain() const { return d_gain.value; }

    //! 200 ppm over the longest burst; the standard allows 25 ppm at each end.
    static constexpr int max_delay_samples = 22;

private:
    trend_filter d_phase, d_delay, d_gain;
    int d_offset = 0;
    int d_count = 0;
    float d_rad_per_subcarrier_sample = 0;
    pilot_samples d_weights;
    std::array<float, max_pilots> d_distances; // From the pilots' mean subcarrier, weighted by SNR.
    float d_snr = 0;                           // Summed over the pilots.
    float d_spread = 0;                        // The weighted sum of the distances' squares.
};

} // namespace gr::rffi::phy
