// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/hier_block2.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/frame.h>

namespace gr::rffi {

/*!
 * The whole 802.11 receiver: `sync_short`, `sync_long`, `frame_equalizer`, `frame_decoder` and
 * `preamble_tap`. Inputs: samples at 20 MS/s and, with a `wide_rate_hz`, the wide samples of
 * `frame_equalizer`. The outputs are those of `preamble_tap`.
 */
class RFFI_API receiver : virtual public gr::hier_block2 {
public:
    using sptr = std::shared_ptr<receiver>;
    //! The parameters are those of `preamble_tap` and `frame_equalizer`.
    static sptr make(const std::vector<uint64_t>& addresses = {}, double center_frequency_hz = 0,
                     double start_time_s = 0, double bandwidth_hz = sample_rate_hz,
                     double wide_rate_hz = 0, double wide_offset_hz = 0);

    //! The counters of all its blocks.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
