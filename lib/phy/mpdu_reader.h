// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "mac.h"

namespace gr::rffi::phy {

//! The last stage: makes a burst's `frame` items, one for each MPDU, and at least one.
class mpdu_reader {
public:
    //! Returns the burst's outcome: `decoded` if any of its MPDUs is good. The burst must last
    //! until its last item is written.
    frame_outcome begin(const received_burst& burst);

    bool has_next() const { return d_burst; }
    void write_next(frame& out);

private:
    const received_burst* d_burst = nullptr;
    std::vector<mpdu_view> d_mpdus;
    std::vector<bool> d_fcs_is_good;
    size_t d_next = 0;
    frame_outcome d_outcome{};
};

} // namespace gr::rffi::phy
