// SPDX-License-Identifier: GPL-3.0-or-later
#include "he_fields.h"

#include "phy/crc.h"

namespace gr::rffi::phy {

void long_signal::append(const soft_bit* demapped, const modulation& scheme) {
    scheme.to_code_order(demapped, &d_soft[d_count]);
    d_count += scheme.soft_bits_per_symbol();
}

void long_signal::repeat(const soft_bit* demapped) {
    static const modulation in_order(numerology::ht(1), 1, 1, channel_code::ldpc_in_order);
    std::array<soft_bit, coded_bits / 2> again;
    in_order.to_code_order(demapped, again.data());
    soft_bit* last = &d_soft[d_count - again.size()];
    for (size_t n = 0; n < again.size(); ++n)
        last[n] = (last[n] + again[n]) / 2;
}

std::optional<uint64_t> long_signal::decode(viterbi& decoder) const {
    const uint64_t bits = decode_signal(decoder, d_soft.data(), coded_bits);
    return (crc8(bits, 42) & 15u) == field(bits, 42, 4) ? std::optional(bits) : std::nullopt;
}

const modulation& long_signal_scheme() {
    static const modulation& scheme = *modulation::of(numerology::ht(1), 0);
    return scheme;
}

void lay_out_he_data(header& h, const modulation& scheme, const he_timing& timing) {
    const numerology& plan = scheme.plan();
    training_field& training = h.training.emplace();
    training.offset = signal_field + (timing.signal_symbols + 1) * symbol_samples;
    training.guard_samples = h.guard_samples = timing.guard_samples;
    training.step = 4 / timing.training_size;
    training.amplitude = h.extended_range ? std::sqrt(2.0f) : 1;
    training.has_stbc = h.stbc;
    training.streams_share_pilots = true;
    h.training_size = timing.training_size;
    h.data_offset = training.offset + timing.training_symbols * training.symbol_samples(plan);
    h.pilots = h.second_pilots = {&plan.pattern, timing.signal_symbols};

    const int covered = h.sample_count;
    h.symbol_count = (covered - h.data_offset) / (plan.window_samples + h.guard_samples) -
                     timing.covers_one_more;
    h.last_segments = timing.padding_factor ? timing.padding_factor : 4;
    lay_out_covered_data(h, scheme, timing.has_extra_segment);
    // The packet extension is a multiple of 4 us.
    h.sample_count = covered - (covered - h.sample_count) % symbol_samples;
}

// Both repeat SIGNAL, and its length tells them apart (27.3.11.5, 36.3.12.5).
std::optional<header> read_he_or_eht_header(const legacy_cover& cover, viterbi& decoder) {
    const coded_symbol &signal = cover.signal.in_phase, &again = cover.first.in_phase;
    size_t agreements = 0;
    for (size_t i = 0; i < signal.size(); ++i)
        agreements += again[i] * signal[i] > 0;
    if (agreements < signal.size() * 2 / 3 ||
        decode_signal(decoder, again.data(), again.size()) != cover.claimed.signal_bits)
        return {};
    const bool is_eht = cover.claimed.length_bytes % 3 == 0;
    header h = refused(cover.claimed, is_eht ? frame_format::eht : frame_format::he,
                       frame_outcome::bad_ht_signal);
    h.read_rest = is_eht ? read_eht_signal : read_he_signal;
    return h;
}

} // namespace gr::rffi::phy
