// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel.h"
#include "modulation.h"
#include "pilot_tracker.h"

namespace gr::rffi::phy {

/*!
 * Turns one burst's OFDM symbols into soft bits, in order. Offsets count from the burst's start.
 * Samples outside the view read as silence; a symbol with NaN or infinity gives soft bits of 0.
 */
class symbol_reader {
public:
    /*!
     * Learns DC, CFO, noise and channel from the legacy training fields, whose last 288 samples the
     * view must hold. `interference` is extra noise on each subcarrier, relative to the signal.
     */
    void train(const sample_view& samples, int64_t start, float cfo_rad_per_sample,
               const per_subcarrier<float>& interference = {});

    //! Learns the channel of an HT burst's data from its HT-LTF.
    void train_ht(const sample_view& samples, int data_guard_samples);

    //! Reads the symbol whose guard interval ends at `offset`. The next call reuses the result.
    const soft_symbol& read(const sample_view& samples, int offset, const pilot_values& pilots,
                            const modulation& scheme);

    float cfo_rad_per_sample() const { return d_tracker.cfo_rad_per_sample(); }
    float clock_error() const { return d_tracker.clock_error(); }
    float signal_power() const { return d_signal_power; }
    float snr() const { return d_snr; }
    //! The long symbols hold something narrow that is not theirs.
    bool suspects_tone() const { return d_suspects_tone; }

private:
    //! A symbol's spectrum, still to be multiplied by `ramp` and by `common`.
    struct tracked_symbol {
        const complex* received;
        const spectrum& ramp;
        complex common;
    };

    const complex* transform(const sample_view& samples, int window_offset);
    tracked_symbol track(const sample_view& samples, int offset);
    void use_channel(spectrum& channel, int edge_subcarrier, int symbols_averaged);

    delay_profile d_profile;
    pilot_tracker d_tracker;

    int64_t d_start = 0;
    int d_window_advance = 0;
    complex d_dc;
    spectrum d_rotation; // Undoes the CFO within a window, and scales to unit power.
    float d_signal_power = 0;
    float d_snr = 0;
    float d_noise_power = 0; // In one bin of a scaled spectrum.
    bool d_suspects_tone = false;
    per_subcarrier<float> d_interference;

    spectrum d_received;
    spectrum d_weights;
    per_subcarrier<float> d_unit;
    soft_symbol d_soft;
};

} // namespace gr::rffi::phy
