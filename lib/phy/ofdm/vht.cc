// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11ac.
#include "formats.h"
#include "phy/mac.h"

namespace gr::rffi::phy {
namespace {

// After VHT-LTF comes VHT-SIG-B, which tells a single user nothing that the A-MPDU does not.
constexpr int data_field = ht_long_training_field + 2 * symbol_samples;

//! The length of the data field is what SIGNAL covers (21.3.20).
void lay_out_covered_data(header& h, bool claims_one_symbol_more) {
    const int symbol_count = (h.sample_count - data_field) / h.samples_per_symbol() -
                             (claims_one_symbol_more && h.guard_samples == short_guard_samples);
    const modulation& scheme = modulation::mcs(h.mcs);
    const int message_bits = symbol_count * scheme.data_bits_per_symbol() - tail_bits;
    const int length_bytes = (message_bits - service_bits) / 8;
    if (length_bytes < min_mpdu_bytes) // It only sounds the channel.
        return;
    h.length_bytes = length_bytes;
    h.data_offset = data_field;
    lay_out_data(h, scheme);
    h.bits_before_tail = message_bits; // Here the padding comes first (21.3.10.5.2).
    h.pilots = vht_pilots;
    h.aggregated = true;
    h.refusal.reset();
}

} // namespace

std::optional<header> read_vht_header(const legacy_cover& cover, viterbi& decoder) {
    if (!cover.second.is_quadrature())
        return {};
    header h = refused(cover.claimed, frame_format::vht, frame_outcome::bad_ht_signal);
    const auto bits = h.later_signal_bits =
        decode_later_signal(decoder, cover.first.in_phase, cover.second.quadrature);
    if (!bits)
        return h;
    // Table 21-12.
    if (const unsigned group = field(*bits, 4, 6); group != 0 && group != 63) {
        h.refusal = frame_outcome::vht_multi_user;
        return h;
    }
    const bool has_stbc = field(*bits, 3, 1);
    h.mcs = field(*bits, 28, 4);
    h.guard_samples = field(*bits, 24, 1) ? short_guard_samples : long_guard_samples;
    h.refusal = field(*bits, 10, 3) > has_stbc ? frame_outcome::vht_multi_stream
                : field(*bits, 0, 2)           ? frame_outcome::vht_wide
                : has_stbc                     ? frame_outcome::vht_stbc
                : field(*bits, 26, 1)          ? frame_outcome::vht_ldpc
                                               : frame_outcome::vht;
    if (h.refusal == frame_outcome::vht && h.mcs <= modulation::highest_mcs)
        lay_out_covered_data(h, field(*bits, 25, 1));
    return h;
}

} // namespace gr::rffi::phy
