// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * Estimates the channel, reads SIGNAL and HT-SIG, tracks the pilots and makes soft bits.
 *
 * Inputs: the samples that `sync_short` reads, and the preambles from `sync_long`. Output: soft
 * bursts, for `frame_decoder`. `rx_time` tags on the samples date the frames and reveal overflows.
 */
class RFFI_API frame_equalizer : virtual public gr::block {
public:
    using sptr = std::shared_ptr<frame_equalizer>;
    //! \param start_time_s The time of the first sample, unless an `rx_time` tag gives it.
    static sptr make(double start_time_s = 0);

    //! `non_ofdm_bursts`, `overflows` and `dropped_samples`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
