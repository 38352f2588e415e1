// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel.h"
#include "long_transform.h"
#include "modulation.h"
#include "pilot_tracker.h"
#include "smoother.h"

namespace gr::rffi::phy {

//! The long training symbols of a format's own. Times are in samples at 20 MS/s.
struct training_field {
    int offset;
    int guard_samples = long_guard_samples;
    int step = 1;          //!< They fill every so-manyth subcarrier, and are that much shorter.
    float amplitude = 1;   //!< Over the data's.
    bool has_stbc = false; //!< Then there are two, for two space-time streams,
    bool streams_share_pilots =
        false; //!< and unless it is 802.11n, the pilots show only their sum.

    int symbol_samples(const numerology& plan) const {
        return guard_samples + plan.window_samples / step;
    }
};

//! What the pilots of a later format's first data symbols have shown.
struct pilot_trace {
    const std::vector<pilot_phase>& phases; //!< At the centre of the burst's own channel,
    double centre_rad_per_sample;           //!< which lies this far above ours.
    float clock_variance;
};

/*!
 * Turns one burst's OFDM symbols into soft bits, in order. Offsets count from the burst's start at
 * 20 MS/s. Samples outside the view read as silence; a symbol with NaN or infinity gives soft bits
 * of 0. A symbol wider than 20 MHz is read from the wide samples, which its calls must be given.
 */
class symbol_reader {
public:
    /*!
     * Learns DC, CFO, noise and channel from the legacy training fields, whose last 288 samples the
     * view must hold. `interference` is extra noise on each subcarrier, relative to the signal.
     */
    void train(const sample_view& samples, int64_t start, float cfo_rad_per_sample,
               const per_subcarrier<float>& interference = {});

    /*!
     * Goes over to a later format's numerology, and learns the channel of its data. False if no
     * channel in `band` that is as wide, and includes ours, holds the training field.
     */
    bool train_data(const wide_view& band, const modulation& scheme, const training_field& field,
                    int data_guard_samples);

    //! Reads the symbol whose guard interval ends at `offset`. The next call reuses the result.
    soft_bit* read(const sample_view& samples, int offset, pilot_values pilots,
                   const modulation& scheme);

    //! Likewise two symbols of Alamouti's code (19.3.11.9.2). `pilots` is by symbol, then stream.
    std::array<const soft_bit*, 2> read_pair(const sample_view& samples, std::array<int, 2> offsets,
                                             const pilot_values (&pilots)[2][2],
                                             const modulation& scheme);

    //! At the centre of our 20 MHz.
    float cfo_rad_per_sample() const;
    float clock_error() const { return d_tracker.clock_error(); }
    float signal_power() const { return d_signal_power; }
    float snr() const { return d_snr; }
    //! The long symbols hold something narrow that is not theirs.
    bool suspects_tone() const { return d_suspects_tone; }
    pilot_trace trace() const {
        return {d_phases, d_centre_rad_per_sample, d_tracker.clock_variance()};
    }

private:
    static constexpr size_t max_phases = 128;

    //! A symbol's spectrum, still to be multiplied by `ramp` and by `common`.
    struct tracked_symbol {
        const complex* received;
        const complex* ramp;
        complex common;

        complex operator[](int bin) const { return received[bin] * ramp[bin] * common; }
    };

    const complex* transform(const sample_view& samples, int window_offset);
    tracked_symbol track(const sample_view& samples, int offset, int step = 1);
    tracked_symbol track_long(const sample_view& samples, int offset, int step);
    complex follow_pilots(const tracked_symbol& symbol, pilot_values pilots);
    void keep(const tracked_symbol& symbol, complex factor, per_bin<complex>& out) const;

    bool find_channel(const wide_view& band, const training_field& field);
    void learn_channels(const sample_view& samples, const training_field& field);
    smoother& smoother_for(int step, bool skips_pilots);
    void use_smooth_channel(spectrum& channel, int symbols_averaged);
    void use_channel(const complex* channel, const complex* second_channel = nullptr);

    delay_profile d_profile;
    pilot_tracker d_tracker;
    long_transform d_long_transform;
    std::map<std::tuple<const numerology*, int, bool>, smoother> d_smoothers;

    const numerology* d_plan = nullptr;
    int64_t d_start = 0;
    int d_window_advance = 0;
    complex d_dc;
    spectrum d_rotation; // Undoes the CFO within a window, and scales to unit power.
    long_transform::tuning d_tuning{};
    double d_centre_rad_per_sample = 0;
    float d_signal_power = 0;
    float d_snr = 0;
    float d_noise_power = 0;      // In one bin of a scaled spectrum.
    float d_distortion_share = 1; // Of what a transmitter of legacy symbols may have.
    bool d_suspects_tone = false;
    per_bin<float> d_interference;
    std::vector<pilot_phase> d_phases;

    spectrum d_received;
    per_bin<complex> d_long_received;
    // By space-time stream, or by symbol of a pair.
    per_bin<complex> d_channels[2], d_weights[2], d_kept[2];
    per_bin<float> d_unit;
    float d_weight_scale = 1; // Of `d_weights`, over the channel's conjugate over the noise.
    alignas(64) soft_bit d_soft[2][tone_order::max_bits * max_fft_size] = {};
};

} // namespace gr::rffi::phy
