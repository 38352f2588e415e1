// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/frame.h>

namespace gr::rffi {

/*!
 * Picks the frame that stands for each burst in a dataset, and makes RFtap records.
 *
 * Input: `frame` items. Output 0 (optional): every one of them, with `selected` set. Output 1
 * (optional): an `rftap_record` of each good frame that passes the address filter. The message port
 * `pdus` carries those same frames, without back-pressure.
 */
class RFFI_API preamble_tap : virtual public gr::block {
public:
    using sptr = std::shared_ptr<preamble_tap>;
    /*!
     * \param addresses The transmitters to let through; none means all frames.
     * \param center_frequency_hz For frames that no `rx_freq` tag has reached; 0 if unknown.
     */
    static sptr make(const std::vector<uint64_t>& addresses = {}, double center_frequency_hz = 0);
};

} // namespace gr::rffi
