// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

//! What the physical layer hands to the MAC. Only the first `size_bytes()` need exist.
struct received_burst {
    //! `outcome` is the one to report for all but good MPDUs.
    frame_facts facts;
    int32_t psdu_bytes; //!< 0 if none could be read.
    bool aggregated;
    alignas(frame_facts) uint8_t psdu[1 << 19]; //!< 802.11be sends 494,000 bytes in 80 MHz.

    int size_bytes() const {
        constexpr int alignment = alignof(received_burst);
        return sizeof(*this) - sizeof(psdu) + (psdu_bytes + alignment - 1) / alignment * alignment;
    }
};

} // namespace gr::rffi::phy
