// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11n in the mixed format.
#include "formats.h"
#include "phy/mac.h"

namespace gr::rffi::phy {

std::optional<header> read_ht_header(const legacy_cover& cover, viterbi& decoder) {
    if (!cover.first.is_quadrature())
        return {};
    header h = refused(cover.claimed, frame_format::ht, frame_outcome::bad_ht_signal);
    const auto bits = h.later_signal_bits =
        decode_later_signal(decoder, cover.first.quadrature, cover.second.quadrature);
    if (!bits)
        return h;
    constexpr int duplicate_40_mhz_mcs = 32;
    h.mcs = field(*bits, 0, 7);
    h.length_bytes = field(*bits, 8, 16);
    h.aggregated = field(*bits, 27, 1);
    h.guard_samples = field(*bits, 31, 1) ? short_guard_samples : long_guard_samples;
    if (h.mcs > 7 && h.mcs != duplicate_40_mhz_mcs)
        h.refusal = frame_outcome::ht_multi_stream;
    else if (field(*bits, 7, 1) || h.mcs == duplicate_40_mhz_mcs)
        h.refusal = frame_outcome::ht_40_mhz;
    else if (field(*bits, 28, 2))
        h.refusal = frame_outcome::ht_stbc;
    else if (field(*bits, 30, 1))
        h.refusal = frame_outcome::ht_ldpc;
    else {
        constexpr int extension_training_symbols[] = {0, 1, 2, 4};
        header data = h;
        data.data_offset = ht_long_training_field +
                           symbol_samples * (1 + extension_training_symbols[field(*bits, 32, 2)]);
        lay_out_data(data, modulation::mcs(h.mcs));
        data.pilots = ht_pilots;
        data.refusal.reset();
        if (data.length_bytes >= min_mpdu_bytes && data.sample_count <= longest_burst_samples &&
            (data.aggregated || data.length_bytes <= max_mpdu_bytes))
            return data;
    }
    return h;
}

} // namespace gr::rffi::phy
