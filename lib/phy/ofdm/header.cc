// SPDX-License-Identifier: GPL-3.0-or-later
#include "formats.h"
#include "phy/crc.h"
#include "phy/mac.h"

namespace gr::rffi::phy {
namespace {

constexpr int coded_bits = coded_symbol().size();

//! So many symbols, or STBC pairs, of which the last may lack some of its four segments.
struct symbol_extent {
    int groups, last_segments;

    //! For each symbol of a group. `per_symbol` counts those in a number of segments.
    int bits(const modulation& scheme, int (modulation::*per_symbol)(int) const) const {
        return (groups - 1) * (scheme.*per_symbol)(4) + (scheme.*per_symbol)(last_segments);
    }
};

//! The first that knows a burst has it.
constexpr std::array later_formats = {read_ht_header, read_he_or_eht_header, read_vht_header};

} // namespace

signal_symbol::signal_symbol(symbol_reader& reader, const sample_view& samples, int index) {
    const soft_bit* soft = reader.read(samples, signal_symbol_offset(index), signal_pilots(index),
                                       modulation::signal());
    modulation::signal().to_code_order(&soft[0], in_phase.data());
    modulation::signal().to_code_order(&soft[fft_size], quadrature.data());
}

bool signal_symbol::is_quadrature() const {
    int excess = 0;
    for (int i = 0; i < coded_bits; ++i)
        excess += std::abs(quadrature[i]) - std::abs(in_phase[i]);
    return excess > 0;
}

uint64_t decode_signal(viterbi& decoder, const soft_bit* code, int count) {
    // More zeros in front make whole bytes of them.
    constexpr int most_bytes = 6;
    const int bit_count = count / 2 - tail_bits, padding_bits = -bit_count & 7;
    std::array<soft_bit, soft_bits_for(most_bytes)> soft;
    std::copy_n(code, count,
                std::fill_n(soft.begin(), lead_soft_bits + 2 * padding_bits, -max_soft_bit));
    uint8_t bytes[most_bytes] = {};
    decoder.decode(soft.data(), (bit_count + padding_bits) / 8, bytes);
    uint64_t bits = 0;
    for (int i = 0; i < most_bytes; ++i)
        bits |= uint64_t{bytes[i]} << 8 * i;
    return bits >> padding_bits;
}

std::optional<uint64_t> decode_later_signal(viterbi& decoder, const coded_symbol& first,
                                            const coded_symbol& second) {
    std::array<soft_bit, 2 * coded_bits> both;
    std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), both.begin()));
    const uint64_t bits = decode_signal(decoder, both.data(), both.size());
    return crc8(bits, 34) == field(bits, 34, 8) ? std::optional(bits) : std::nullopt;
}

header refused(const header& cover, frame_format format, frame_outcome reason) {
    header h;
    h.format = format;
    h.refusal = reason;
    h.sample_count = cover.sample_count;
    h.signal_bits = cover.signal_bits;
    return h;
}

void use_scheme(header& h, const modulation& scheme) {
    h.scheme = &scheme;
    h.sample_count = h.data_offset + h.symbol_count * h.samples_per_symbol();
    h.rate_mbps = scheme.data_bits_per_symbol() * (sample_rate_hz / 1e6) / h.samples_per_symbol();
}

void lay_out_counted_data(header& h, const modulation& scheme) {
    const int group = h.symbols_per_group(), group_bits = group * scheme.data_bits_per_symbol();
    h.bits_before_tail = service_bits + 8 * h.length_bytes;
    const int bit_count = h.bits_before_tail + (h.ldpc ? 0 : tail_bits);
    h.symbol_count = group * ((bit_count + group_bits - 1) / group_bits);
    if (h.ldpc) {
        h.codewords.emplace(scheme.code_period(), bit_count,
                            h.symbol_count * scheme.coded_bits_per_symbol());
        if (h.codewords->needs_extension())
            h.codewords->extend_to((h.symbol_count += group) * scheme.coded_bits_per_symbol());
    }
    use_scheme(h, scheme);
}

void lay_out_covered_data(header& h, const modulation& scheme, int extra_segments) {
    const int group = h.symbols_per_group();
    const symbol_extent sent = {h.symbol_count / group, h.last_segments};
    const int segments = 4 * (sent.groups - 1) + sent.last_segments - (h.ldpc ? extra_segments : 0);
    const symbol_extent filled = {(segments + 3) / 4, (segments + 3) % 4 + 1};
    // Here the padding comes before the tail (21.3.10.5.2).
    h.bits_before_tail =
        group * filled.bits(scheme, &modulation::data_bits_per_symbol) - (h.ldpc ? 0 : tail_bits);
    const int length_bytes = (h.bits_before_tail - service_bits) / 8;
    if (segments < 1 || length_bytes < min_mpdu_bytes)
        return refuse(h, refusal_reason::no_data);
    if (h.ldpc) {
        h.codewords.emplace(scheme.code_period(), h.bits_before_tail,
                            group * filled.bits(scheme, &modulation::coded_bits_per_symbol));
        h.codewords->extend_to(group * sent.bits(scheme, &modulation::coded_bits_per_symbol));
    }
    h.symbol_count = group * sent.groups;
    h.length_bytes = length_bytes;
    h.aggregated = true;
    h.refusal.reset();
    use_scheme(h, scheme);
}

header read_header(symbol_reader& reader, viterbi& decoder, const sample_view& samples) {
    header h;
    const header corrupt = refused(h, frame_format::legacy, frame_outcome::bad_signal);
    const signal_symbol signal(reader, samples, 0);
    if (signal.is_quadrature()) { // A greenfield burst has HT-SIG where SIGNAL would be (19.3.9.5).
        const signal_symbol second(reader, samples, 1);
        h.sample_count += symbol_samples;
        return decode_later_signal(decoder, signal.quadrature, second.quadrature)
                   ? refused(h, frame_format::ht, frame_outcome::ht_greenfield)
                   : corrupt;
    }

    h.signal_bits = decode_signal(decoder, signal.in_phase.data(), coded_bits);
    const modulation* scheme = modulation::legacy(field(h.signal_bits, 0, 4));
    if (!scheme || __builtin_parity(h.signal_bits))
        return corrupt;
    h.length_bytes = field(h.signal_bits, 5, 12);
    lay_out_counted_data(h, *scheme);

    if (scheme == &modulation::signal()) {
        const signal_symbol first(reader, samples, 1), second(reader, samples, 2);
        for (const auto read_later_header : later_formats)
            if (const auto later = read_later_header({signal, first, second, h}, decoder))
                return *later;
        h.symbols_read = 2;
        std::copy_n(first.in_phase.begin(), coded_bits, h.first_soft_bits.begin());
        std::copy_n(second.in_phase.begin(), coded_bits, h.first_soft_bits.begin() + coded_bits);
    }
    return h.length_bytes < min_mpdu_bytes ? corrupt : h;
}

} // namespace gr::rffi::phy
