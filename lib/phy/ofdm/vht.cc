// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11ac.
#include "formats.h"

namespace gr::rffi::phy {
namespace {

constexpr int highest_mcs = 9;

//! Table 21-12.
void read_fields(header& h, uint64_t bits) {
    const int width = 1 << field(bits, 0, 2);
    h.width_mhz = 20 * width;
    if (const unsigned group = field(bits, 4, 6); group != 0 && group != 63)
        return refuse(h, refusal_reason::multi_user);
    h.stbc = field(bits, 3, 1);
    h.guard_samples = field(bits, 24, 1) ? short_guard_samples : long_guard_samples;
    h.ldpc = field(bits, 26, 1);
    h.mcs = field(bits, 28, 4);
    h.beamformed = field(bits, 32, 1);
    if (field(bits, 10, 3) > h.stbc)
        return refuse(h, refusal_reason::multi_stream);
    if (width > 4)
        return refuse(h, refusal_reason::wide);
    const numerology& plan = numerology::ht(width);
    const modulation* scheme =
        modulation::of(plan, h.mcs, h.ldpc ? channel_code::ldpc : channel_code::convolutional);
    if (!scheme || h.mcs > highest_mcs)
        return refuse(h, refusal_reason::unsupported);

    h.training = {ht_long_training_field};
    h.training->has_stbc = h.stbc;
    h.training->streams_share_pilots = true;
    // After VHT-LTF comes VHT-SIG-B, which tells a single user nothing that the A-MPDU does not.
    h.data_offset = ht_long_training_field + (2 + h.stbc) * symbol_samples;
    h.pilots = h.second_pilots = {&plan.pattern, 4};
    // 21.3.20.
    const bool covers_one_more = field(bits, 25, 1) && h.guard_samples == short_guard_samples;
    h.symbol_count =
        (h.sample_count - h.data_offset) / (fft_size + h.guard_samples) - covers_one_more;
    lay_out_covered_data(h, *scheme, 4 * field(bits, 27, 1));
}

} // namespace

std::optional<header> read_vht_header(const legacy_cover& cover, viterbi& decoder) {
    if (!cover.second.is_quadrature())
        return {};
    header h = refused(cover.claimed, frame_format::vht, frame_outcome::bad_ht_signal);
    h.later_signal_bits =
        decode_later_signal(decoder, cover.first.in_phase, cover.second.quadrature);
    if (h.later_signal_bits)
        read_fields(h, *h.later_signal_bits);
    return h;
}

} // namespace gr::rffi::phy
