// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * Confirms the long training field, times the burst and refines its CFO.
 *
 * Inputs: the samples that `sync_short` reads, and its detections. Output: preambles, for
 * `frame_equalizer`.
 */
class RFFI_API sync_long : virtual public gr::block {
public:
    using sptr = std::shared_ptr<sync_long>;
    static sptr make();

    //! `preambles`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
