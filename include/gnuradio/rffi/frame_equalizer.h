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
 *
 * With a `wide_rate_hz` there is a third input, from which bursts of 40 and 80 MHz are read: the
 * band around the channel, from the same instant on.
 */
class RFFI_API frame_equalizer : virtual public gr::block {
public:
    using sptr = std::shared_ptr<frame_equalizer>;
    /*!
     * \param start_time_s The time of the first sample, unless an `rx_time` tag gives it.
     * \param bandwidth_hz The channel's width, which must also be the rate of the samples.
     * \param wide_rate_hz 0, or the rate of the wide samples: 2 to 12 times 20 MS/s.
     * \param wide_offset_hz How far their centre lies above the channel's.
     */
    static sptr make(double start_time_s = 0, double bandwidth_hz = sample_rate_hz,
                     double wide_rate_hz = 0, double wide_offset_hz = 0);

    //! `non_ofdm_bursts`, `overflows` and `dropped_samples`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
