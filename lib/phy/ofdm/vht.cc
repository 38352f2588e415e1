// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11ac.
#include "formats.h"

namespace gr::rffi::phy {

std::optional<header> read_vht_header(const legacy_cover& cover, viterbi&) {
    if (!cover.second.is_quadrature())
        return {};
    return refused(cover.claimed, frame_format::vht, frame_outcome::vht);
}

} // namespace gr::rffi::phy
