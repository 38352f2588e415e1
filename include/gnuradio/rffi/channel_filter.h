// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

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

    /*!
     * \param up, down            Output samples for each input sample, as a fraction of at most 1.
     * \param taps                An odd number of them, at `up` times the input's rate.
     * \param input_rate_hz       The true rate, by which the shift is reckoned.
     * \param center_frequency_hz What the input is tuned to; 0 takes it to be the channel.
     * \param frequency_hz        The channel; 0 follows the input's centre.
     * \param widest_offset_hz    While the channel is further from the centre, the output is 0.
     * \param swap_iq             The input has Q before I.
     */
    static sptr make(int up, int down, const std::vector<float>& taps, double input_rate_hz,
                     double center_frequency_hz, double frequency_hz, double widest_offset_hz,
                     bool swap_iq);
};

} // namespace gr::rffi
