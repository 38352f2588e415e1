// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel.h"

namespace gr::rffi::phy::dsss {

/*!
 * The forward half of a decision-feedback equaliser with the least mean square error: a matched
 * filter, and then one that moves all interference between chips to the later ones.
 */
class equalizer {
public:
    static constexpr int whitening_taps = 25;
    //! How many more chips it reads than it puts out.
    static constexpr int overrun_chips = channel_taps + whitening_taps;

    void design(const channel& estimate);

    //! `received` begins `early_taps` before the first chip. The result lasts until the next call.
    planar equalize(half_chips& received, int count);

    //! What a chip leaves in itself, which is 1, and in the `echo_chips` after it.
    const std::array<complex, channel_taps>& echo() const { return d_echo; }
    int echo_chips() const { return d_echo_chips; }

private:
    chip_response d_matched;
    std::array<complex, whitening_taps> d_whitening;
    std::array<complex, channel_taps> d_echo;
    int d_whitening_count = 0, d_echo_chips = 0;
    planar_array<max_block_chips> d_combined, d_equalized;
};

} // namespace gr::rffi::phy::dsss
