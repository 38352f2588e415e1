// SPDX-License-Identifier: GPL-3.0-or-later
// What the formats' header readers share.
#pragma once

#include "header.h"

namespace gr::rffi::phy {

using coded_symbol = std::array<soft_bit, 48>;

//! A symbol coded like SIGNAL, read along both axes. SIGNAL itself has the index 0.
struct signal_symbol {
    coded_symbol in_phase, quadrature;

    signal_symbol(symbol_reader& reader, const sample_view& samples, int index);
    bool is_quadrature() const;
};

//! Later formats claim 6 Mb/s in SIGNAL, and a length that covers their duration.
struct legacy_cover {
    const signal_symbol &signal, &first, &second;
    const header& claimed;
};

constexpr unsigned field(uint64_t bits, int first, int count) {
    return bits >> first & ((1u << count) - 1);
}

//! The bits of HT-SIG (19.3.9.4.3) or VHT-SIG-A (21.3.8.3.3), if their CRC is good.
std::optional<uint64_t> decode_later_signal(viterbi& decoder, const coded_symbol& first,
                                            const coded_symbol& second);

//! A burst that lasts as long as `cover` says, and whose data we do not read.
header refused(const header& cover, frame_format format, frame_outcome reason);

//! Sets the scheme, and all that follows from it, the length and the guard interval.
void lay_out_data(header& h, const modulation& scheme);

//! Each gives nothing unless the burst is of its format. `read_header` has the table of them.
std::optional<header> read_ht_header(const legacy_cover& cover, viterbi& decoder);
std::optional<header> read_vht_header(const legacy_cover& cover, viterbi& decoder);

} // namespace gr::rffi::phy
