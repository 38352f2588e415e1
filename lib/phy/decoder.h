// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "code_inverter.h"
#include "mac.h"
#include "soft_burst.h"
#include "viterbi.h"

namespace gr::rffi::phy {

//! Takes one burst at a time from soft bits to `frame` items: one for each MPDU, and at least one.
class decoder {
public:
    //! Returns the burst's outcome: `decoded` if any of its MPDUs is good.
    frame_outcome decode(const soft_burst& burst);

    bool has_next() const { return d_next < d_item_count; }
    void write_next(frame& out);

private:
    code_inverter d_inverter;
    viterbi d_viterbi;
    frame_facts d_facts;
    std::vector<uint8_t> d_bytes;
    std::vector<mpdu_view> d_mpdus;
    std::vector<bool> d_fcs_is_good;
    size_t d_item_count = 0;
    size_t d_next = 0;
};

} // namespace gr::rffi::phy
