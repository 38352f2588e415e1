// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "chip_sampler.h"

namespace gr::rffi::phy::dsss {

constexpr int channel_taps = 24;
//! So many of them come before the strongest path, for weaker ones and the pulse's own skirt.
constexpr int early_taps = 10;

/*!
 * What one chip becomes, at two samples a chip: pulse shape, echoes and filters together. Nothing
 * is assumed of the pulse.
 */
struct chip_response {
    std::array<std::array<complex, channel_taps>, 2> taps{};
    int first = 0, end = 1; //!< The taps outside are 0.

    //! The k-th value in the order of time, for k below twice `channel_taps`.
    complex half_chip(int k) const { return taps[k % 2][k / 2]; }
    float energy() const;
    //! The amplitude at so many hertz from the carrier.
    float gain_at(float offset_hz) const;
    void drop_outer_taps(float min_power);

    //! In chips after tap 0: the mean delay, and the earliest path within 8 dB of the strongest.
    float mean_delay() const;
    float first_path() const;
    //! As the skirt of a burst does that is two or three Wi-Fi channels away.
    bool lies_at_band_edge() const;

    //! The derivative by time in chips.
    chip_response slope() const;
    chip_response conjugate() const;

    //! out[n] = the sum over m of taps[m] chips[n - m]: what the chips become.
    void carry(planar chips, int first_chip, int count, half_chips& out) const;
};

// The channel is learnt from the end of the preamble, when the radios have settled.
constexpr int training_symbols = 54, training_chips = training_symbols * barker_chips;
//! So many known symbols must lie on either side.
constexpr int training_margin_symbols = 3;

struct channel {
    chip_response response;
    float noise; //!< The power in each half chip that the response leaves unexplained.

    //! In 20 MHz.
    float snr() const { return response.energy() / 2 * half_chip_noise_gain / noise; }
};

/*!
 * By least squares. `received` begins `early_taps` before the first of the training's `chips`, and
 * runs on for `channel_taps` beyond their number.
 */
channel estimate_channel(half_chips& received, planar chips);

/*!
 * Whether the carrier is off by whole megahertz, as from a neighbouring Wi-Fi channel. Barker
 * symbols still decode then, but every measurement of them would be wrong.
 */
bool is_off_channel(half_chips& received, planar chips, const channel& estimate);

} // namespace gr::rffi::phy::dsss
