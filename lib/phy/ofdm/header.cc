// SPDX-License-Identifier: GPL-3.0-or-later
#include "formats.h"
#include "phy/crc.h"
#include "phy/mac.h"

namespace gr::rffi::phy {
namespace {

constexpr int coded_bits = coded_symbol().size();

//! The bits before the tail of a field of one or two symbols.
uint64_t decode_bits(viterbi& decoder, std::initializer_list<coded_symbol> symbols) {
    // Six more zeros in front make whole bytes of them.
    constexpr int padding_bits = 6;
    std::array<soft_bit, soft_bits_for(6)> soft;
    auto next = std::fill_n(soft.begin(), lead_soft_bits + 2 * padding_bits, -max_soft_bit);
    for (const coded_symbol& symbol : symbols)
        next = std::copy(symbol.begin(), symbol.end(), next);
    uint8_t bytes[6] = {};
    decoder.decode(soft.data(), 3 * symbols.size(), bytes);
    uint64_t bits = 0;
    for (int i = 0; i < 6; ++i)
        bits |= uint64_t{bytes[i]} << 8 * i;
    return bits >> padding_bits;
}

//! 802.11ax repeats SIGNAL (27.3.11.6).
std::optional<header> read_he_header(const legacy_cover& cover, viterbi&) {
    int agreements = 0;
    for (int i = 0; i < coded_bits; ++i)
        agreements += cover.first.in_phase[i] * cover.signal.in_phase[i] > 0;
    if (agreements < coded_bits - 4)
        return {};
    return refused(cover.claimed, frame_format::he, frame_outcome::he);
}

//! The first that knows a burst has it.
constexpr std::array later_formats = {read_ht_header, read_he_header, read_vht_header};

} // namespace

signal_symbol::signal_symbol(symbol_reader& reader, const sample_view& samples, int index) {
    const int offset = signal_field + index * symbol_samples + long_guard_samples;
    const auto& soft = reader.read(samples, offset, signal_pilots(index), modulation::signal());
    modulation::signal().to_code_order(&soft[0], in_phase.data());
    modulation::signal().to_code_order(&soft[fft_size], quadrature.data());
}

bool signal_symbol::is_quadrature() const {
    int excess = 0;
    for (int i = 0; i < coded_bits; ++i)
        excess += std::abs(quadrature[i]) - std::abs(in_phase[i]);
    return excess > 0;
}

std::optional<uint64_t> decode_later_signal(viterbi& decoder, const coded_symbol& first,
                                            const coded_symbol& second) {
    const uint64_t bits = decode_bits(decoder, {first, second});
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

void lay_out_data(header& h, const modulation& scheme) {
    const int bits_per_symbol = scheme.data_bits_per_symbol();
    h.scheme = &scheme;
    h.bits_before_tail = service_bits + 8 * h.length_bytes;
    h.symbol_count = (h.bits_before_tail + tail_bits + bits_per_symbol - 1) / bits_per_symbol;
    h.sample_count = h.data_offset + h.symbol_count * h.samples_per_symbol();
    h.rate_mbps = bits_per_symbol * (sample_rate_hz / 1e6) / h.samples_per_symbol();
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

    h.signal_bits = decode_bits(decoder, {signal.in_phase});
    const modulation* scheme = modulation::legacy(field(h.signal_bits, 0, 4));
    if (!scheme || __builtin_parity(h.signal_bits))
        return corrupt;
    h.length_bytes = field(h.signal_bits, 5, 12);
    lay_out_data(h, *scheme);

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
