// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11n in the mixed format.
#include "formats.h"
#include "phy/mac.h"

namespace gr::rffi::phy {
namespace {

//! Each of two space-time streams has pilots of its own (19.3.11.10).
const pilot_pattern& stbc_pilots(int width, int stream) {
    static const pilot_pattern patterns[2][2] = {
        {pilot_pattern("++--"), pilot_pattern("+--+")},
        {pilot_pattern("++----"), pilot_pattern("+++-++")}};
    return patterns[width - 1][stream];
}

} // namespace

std::optional<header> read_ht_header(const legacy_cover& cover, viterbi& decoder) {
    if (!cover.first.is_quadrature())
        return {};
    header h = refused(cover.claimed, frame_format::ht, frame_outcome::bad_ht_signal);
    const auto bits = h.later_signal_bits =
        decode_later_signal(decoder, cover.first.quadrature, cover.second.quadrature);
    if (!bits)
        return h;
    constexpr int duplicate_40_mhz_mcs = 32;
    const int width = 1 + field(*bits, 7, 1), added_streams = field(*bits, 28, 2);
    h.mcs = field(*bits, 0, 7);
    h.width_mhz = 20 * width;
    h.length_bytes = field(*bits, 8, 16);
    h.aggregated = field(*bits, 27, 1);
    h.stbc = added_streams;
    h.ldpc = field(*bits, 30, 1);
    h.guard_samples = field(*bits, 31, 1) ? short_guard_samples : long_guard_samples;
    if (h.mcs > 7 || added_streams > 1) {
        refuse(h, h.mcs > 7 && h.mcs != duplicate_40_mhz_mcs ? refusal_reason::multi_stream
                                                             : refusal_reason::unsupported);
        return h;
    }

    constexpr int extension_training_symbols[] = {0, 1, 2, 4}, first_index = 3;
    const numerology& plan = numerology::ht(width);
    header data = h;
    data.training = {ht_long_training_field};
    data.training->has_stbc = h.stbc;
    data.data_offset =
        ht_long_training_field +
        symbol_samples * (1 + h.stbc + extension_training_symbols[field(*bits, 32, 2)]);
    data.pilots = {h.stbc ? &stbc_pilots(width, 0) : &plan.pattern, first_index};
    data.second_pilots = {&stbc_pilots(width, 1), first_index};
    lay_out_counted_data(
        data, *modulation::of(plan, h.mcs,
                              h.ldpc ? channel_code::ldpc_in_order : channel_code::convolutional));
    data.refusal.reset();
    const bool is_possible = data.length_bytes >= min_mpdu_bytes &&
                             data.sample_count <= longest_burst_samples &&
                             (data.aggregated || data.length_bytes <= max_mpdu_bytes);
    return is_possible ? data : h;
}

} // namespace gr::rffi::phy
