// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * Finds short training fields and their coarse CFO, blind to DC and tones.
 *
 * Input: samples at 20 MS/s. Output: detections, for `sync_long`.
 */
class RFFI_API sync_short : virtual public gr::block {
public:
    using sptr = std::shared_ptr<sync_short>;
    static sptr make();

    //! `samples` and `short_training_fields`.
    virtual counter_map counters() const = 0;
};

} // namespace gr::rffi
