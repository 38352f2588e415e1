// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/frame.h>

namespace gr::rffi {

/*!
 * Takes each burst from its samples to its bytes: headers, channel, pilots, error correction.
 *
 * Inputs: the samples that `sync_short` reads, and the preambles from `sync_long`. Output: bursts,
 * for `frame_decoder`. `rx_time` tags on the samples date the frames and reveal overflows, and
 * `rx_freq` tags give their frequency.
 */
class RFFI_API frame_equalizer : virtual public gr::block {
public:
    using sptr = std::shared_ptr<frame_equalizer>;
    /*!
     * \param start_time_s The time of the first sample, unless an `rx_time` tag gives it.
     * \param bandwidth_hz The channel's width, which must also be the rate of the samples.
     */
    static sptr make(double start_time_s = 0, double bandwidth_hz = sample_rate_hz);

    //! `non_ofdm_bursts`, `overflows` and `dropped_samples`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
