// SPDX-License-Identifier: GPL-3.0-or-later
// What the formats' header readers share.
#pragma once

#include "header.h"

namespace gr::rffi::phy {

using coded_symbol = std::array<soft_bit, 48>;

//! Where the guard interval ends in the n-th symbol after the legacy training, SIGNAL being 0.
constexpr int signal_symbol_offset(int index) {
    return signal_field + index * symbol_samples + long_guard_samples;
}

//! A symbol coded like SIGNAL, read along both axes.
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

//! The bits before the tail of a signal field, from up to 104 soft bits.
uint64_t decode_signal(viterbi& decoder, const soft_bit* soft, int count);

//! The bits of HT-SIG (19.3.9.4.3) or VHT-SIG-A (21.3.8.3.3), if their CRC is good.
std::optional<uint64_t> decode_later_signal(viterbi& decoder, const coded_symbol& first,
                                            const coded_symbol& second);

//! A burst that lasts as long as `cover` says, and whose data we do not read.
header refused(const header& cover, frame_format format, frame_outcome reason);

inline void refuse(header& h, refusal_reason reason) {
    h.refusal = outcome_of(h.format, reason);
}

//! Sets the scheme, the rate and, by `symbol_count`, the burst's end.
void use_scheme(header& h, const modulation& scheme);

//! For legacy and 802.11n: sets all that follows from the length, and uses the scheme.
void lay_out_counted_data(header& h, const modulation& scheme);

/*!
 * For later formats, whose A-MPDU fills the symbols that SIGNAL covers: sets all that follows from
 * `symbol_count` and `last_segments`, or refuses a burst without room for a frame. LDPC may have
 * added the last `extra_segments` to what the data needs.
 */
void lay_out_covered_data(header& h, const modulation& scheme, int extra_segments);

//! Each gives nothing unless the burst is of its format. `read_header` has the table of them.
std::optional<header> read_ht_header(const legacy_cover& cover, viterbi& decoder);
std::optional<header> read_vht_header(const legacy_cover& cover, viterbi& decoder);
std::optional<header> read_he_or_eht_header(const legacy_cover& cover, viterbi& decoder);

} // namespace gr::rffi::phy
