// SPDX-License-Identifier: GPL-3.0-or-later
#include "mpdu_reader.h"

#include "digest.h"
#include "mac_fields.h"

#include <algorithm>

namespace gr::rffi::phy {

frame_outcome mpdu_reader::begin(const received_burst& burst) {
    d_burst = &burst;
    d_next = 0;
    split_mpdus(burst, d_mpdus);
    d_outcome = burst.facts.outcome;
    d_fcs_is_good.clear();
    for (const mpdu_view& mpdu : d_mpdus) {
        d_fcs_is_good.push_back(mpdu.fcs_is_good());
        if (d_fcs_is_good.back())
            d_outcome = frame_outcome::decoded;
    }
    return d_outcome;
}

void mpdu_reader::write_next(frame& out) {
    const size_t index = d_next++;
    static_cast<frame_facts&>(out) = d_burst->facts;
    if (d_next >= d_mpdus.size())
        d_burst = nullptr;
    out.mpdu_index = index;
    if (index == 0 && d_outcome == frame_outcome::bad_fcs)
        out.clue = sender_clue::unreadable;
    if (d_mpdus.empty())
        return;
    const mpdu_view& mpdu = d_mpdus[index];
    std::copy_n(mpdu.bytes, mpdu.size, out.mpdu);
    out.length_bytes = out.mpdu_bytes = mpdu.size;
    out.fcs = mpdu.fcs();
    if (d_fcs_is_good[index]) {
        out.outcome = frame_outcome::decoded;
        out.frame_id = digest_with(out.frame_id, out.fcs);
    } else if (d_mpdus.size() == 1 && mpdu.seems_to_manage_network()) {
        out.clue = sender_clue::corrupt_header;
    } else {
        return;
    }
    out.frame_type = mpdu.frame_type();
    if (const auto address = mpdu.transmitter_address()) {
        out.has_transmitter = d_fcs_is_good[index];
        out.transmitter_address = *address;
        read_mac_fields(mpdu, out);
    }
}

} // namespace gr::rffi::phy
