// SPDX-License-Identifier: GPL-3.0-or-later
#include "header.h"

#include "crc.h"
#include "mac.h"

namespace gr::rffi::phy {
namespace {

constexpr int coded_bits = 48;
using coded_symbol = std::array<soft_bit, coded_bits>;

//! A symbol coded like SIGNAL, read along both axes.
struct signal_symbol {
    coded_symbol in_phase, quadrature;

    signal_symbol(symbol_reader& reader, const sample_view& samples, int index) {
        const int offset = signal_field + index * symbol_samples + long_guard_samples;
        const auto& soft = reader.read(samples, offset, legacy_pilots(index), modulation::signal());
        modulation::signal().to_code_order(&soft[0], in_phase.data());
        modulation::signal().to_code_order(&soft[fft_size], quadrature.data());
    }

    bool is_quadrature() const {
        int excess = 0;
        for (int i = 0; i < coded_bits; ++i)
            excess += std::abs(quadrature[i]) - std::abs(in_phase[i]);
        return excess > 0;
    }

    bool repeats(const signal_symbol& other) const {
        int agreements = 0;
        for (int i = 0; i < coded_bits; ++i)
            agreements += in_phase[i] * other.in_phase[i] > 0;
        return agreements >= coded_bits - 4;
    }
};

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

constexpr unsigned field(uint64_t bits, int first, int count) {
    return bits >> first & ((1u << count) - 1);
}

//! The bits of HT-SIG (19.3.9.4.3), if its CRC is good.
std::optional<uint64_t> decode_ht_signal(viterbi& decoder, const signal_symbol& first,
                                         const signal_symbol& second) {
    const uint64_t bits = decode_bits(decoder, {first.quadrature, second.quadrature});
    return crc8(bits, 34) == field(bits, 34, 8) ? std::optional(bits) : std::nullopt;
}

void lay_out_data(header& h, const modulation& scheme) {
    const int bits_per_symbol = scheme.data_bits_per_symbol();
    h.scheme = &scheme;
    h.symbol_count =
        (service_bits + 8 * h.length_bytes + tail_bits + bits_per_symbol - 1) / bits_per_symbol;
    h.sample_count = h.data_offset + h.symbol_count * h.samples_per_symbol();
    h.rate_mbps = bits_per_symbol * (sample_rate_hz / 1e6) / h.samples_per_symbol();
}

header refused(frame_format format, frame_outcome reason, int sample_count) {
    header h;
    h.format = format;
    h.refusal = reason;
    h.sample_count = sample_count;
    return h;
}

header parse_ht_signal(std::optional<uint64_t> bits, int legacy_sample_count) {
    header h = refused(frame_format::ht, frame_outcome::bad_ht_signal, legacy_sample_count);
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
        lay_out_data(data, modulation::ht(h.mcs));
        data.refusal.reset();
        if (data.length_bytes >= min_mpdu_bytes && data.sample_count <= longest_burst_samples &&
            (data.aggregated || data.length_bytes <= max_mpdu_bytes))
            return data;
    }
    return h;
}

} // namespace

header read_header(symbol_reader& reader, viterbi& decoder, const sample_view& samples) {
    const header corrupt =
        refused(frame_format::legacy, frame_outcome::bad_signal, legacy_data_field);
    const signal_symbol signal(reader, samples, 0);
    if (signal.is_quadrature()) // A greenfield burst has HT-SIG where SIGNAL would be (19.3.9.5).
        return decode_ht_signal(decoder, signal, signal_symbol(reader, samples, 1))
                   ? refused(frame_format::ht, frame_outcome::ht_greenfield,
                             legacy_data_field + symbol_samples)
                   : corrupt;

    const uint64_t bits = decode_bits(decoder, {signal.in_phase});
    const modulation* scheme = modulation::legacy(field(bits, 0, 4));
    if (!scheme || __builtin_parityll(bits))
        return corrupt;
    header h;
    h.length_bytes = field(bits, 5, 12);
    lay_out_data(h, *scheme);

    // Later formats claim 6 Mb/s, and a length that covers their duration.
    if (scheme == &modulation::signal()) {
        const signal_symbol first(reader, samples, 1), second(reader, samples, 2);
        if (first.is_quadrature())
            return parse_ht_signal(decode_ht_signal(decoder, first, second), h.sample_count);
        if (first.repeats(signal))
            return refused(frame_format::he, frame_outcome::he, h.sample_count);
        if (second.is_quadrature())
            return refused(frame_format::vht, frame_outcome::vht, h.sample_count);
        h.symbols_read = 2;
        std::copy_n(first.in_phase.begin(), coded_bits, h.first_soft_bits.begin());
        std::copy_n(second.in_phase.begin(), coded_bits, h.first_soft_bits.begin() + coded_bits);
    }
    return h.length_bytes < min_mpdu_bytes ? corrupt : h;
}

} // namespace gr::rffi::phy
