// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/frame.h>

namespace gr::rffi {

/*!
 * Finds the MAC frames in each burst: A-MPDU splitting, FCS, type and transmitter address.
 *
 * Input: bursts from `frame_equalizer`. Output: `frame` items.
 */
class RFFI_API frame_decoder : virtual public gr::block {
public:
    using sptr = std::shared_ptr<frame_decoder>;
    static sptr make();

    //! Bursts under each of `frame_outcome_names`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
