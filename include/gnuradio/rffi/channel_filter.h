// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

#include <tuple>
#include <vector>

namespace gr::rffi {

/*!
 * Shifts one channel of a wider stream to 0 Hz, filters it and lowers its rate, with no delay.
 * Python's `rffi.tuner` designs the filter and makes this block.
 *
 * An `rx_freq` tag overrules `center_frequency_hz`. Output tags of that name give the channel's
 * frequency; other tags move to the nearest sample. The output does not depend on scheduling.
 */
class RFFI_API channel_filter : virtual public gr::block {
public:
    using sptr = std::shared_ptr<channel_filter>;
    //! `up` outputs for `down` inputs, which are no fewer, and an odd number of taps at `up` times
    //! the inputs' rate.
    using stage = std::tuple<int, int, std::vector<float>>;

    /*!
     * \param stages              The filters, in their order. There may be none.
     * \param input_rate_hz       The true rate, by which the shift is reckoned.
     * \param center_frequency_hz What the input is tuned to; 0 takes it to be the channel.
     * \param frequency_hz        The channel; 0 follows the input's centre.
     * \param widest_offset_hz    While the channel is further from the centre, the output is 0.
     * \param swap_iq             The input has Q before I.
     */
    static sptr make(const std::vector<stage>& stages, double input_rate_hz,
                     double center_frequency_hz, double frequency_hz, double widest_offset_hz,
                     bool swap_iq);
};

} // namespace gr::rffi
