// SPDX-License-Identifier: GPL-3.0-or-later
#include "data_decoder.h"

#include "scrambler.h"

namespace gr::rffi::phy {
namespace {

constexpr int service_bytes = service_bits / 8;

const scrambler& scrambler_of(const header& h) {
    return h.format == frame_format::eht ? scrambler::eht() : scrambler::legacy();
}

} // namespace

void data_decoder::decode(symbol_reader& reader, viterbi& decoder, const sample_view& samples,
                          const header& h, int symbol_count, received_burst& out) {
    d_symbol_count = symbol_count - symbol_count % h.symbols_per_group();
    const int most_symbols = h.codewords ? h.symbol_count : d_symbol_count;
    const size_t room = most_symbols * h.scheme->soft_bits_per_symbol() + soft_bits_for(2);
    d_soft_bits.resize(std::max(d_soft_bits.size(), room));
    if (h.codewords)
        decode_ldpc(reader, samples, h);
    else
        decode_convolutional(reader, decoder, samples, h);

    out.psdu_bytes = std::clamp<int>(d_scrambled.size() - service_bytes, 0, h.length_bytes);
    out.aggregated = h.aggregated;
    if (out.psdu_bytes)
        scrambler_of(h).apply(d_scrambled.data(), service_bytes, &d_scrambled[service_bytes],
                              out.psdu_bytes, out.psdu);
}

soft_bit* data_decoder::read_symbols(symbol_reader& reader, const sample_view& samples,
                                     const header& h, soft_bit* next) {
    const modulation& scheme = *h.scheme;
    const int whole = scheme.soft_bits_per_symbol(), group = h.symbols_per_group();
    const int last = scheme.soft_bits_per_symbol(h.last_segments);
    for (int symbol = h.symbols_read; symbol < d_symbol_count; symbol += group) {
        const auto add = [&](const soft_bit* demapped) {
            scheme.to_code_order(demapped, next);
            next += symbol + group == h.symbol_count ? last : whole;
        };
        if (!h.stbc) {
            add(reader.read(samples, h.symbol_offset(symbol), h.pilots(symbol), scheme));
            continue;
        }
        const pilot_values pilots[2][2] = {{h.pilots(symbol), h.second_pilots(symbol)},
                                           {h.pilots(symbol + 1), h.second_pilots(symbol + 1)}};
        const std::array offsets = {h.symbol_offset(symbol), h.symbol_offset(symbol + 1)};
        for (const soft_bit* demapped : reader.read_pair(samples, offsets, pilots, scheme))
            add(demapped);
    }
    return next;
}

void data_decoder::decode_convolutional(symbol_reader& reader, viterbi& decoder,
                                        const sample_view& samples, const header& h) {
    soft_bit* next = std::fill_n(d_soft_bits.data(), lead_soft_bits, -max_soft_bit);
    next = std::copy_n(h.first_soft_bits.begin(), h.symbols_read * h.scheme->soft_bits_per_symbol(),
                       next);
    next = read_symbols(reader, samples, h, next);
    // Where the tail is off a byte's boundary, more zeros after it make whole bytes.
    std::fill_n(next, 2 * 7, -max_soft_bit);

    const int bit_count = d_symbol_count * h.scheme->data_bits_per_symbol();
    d_scrambled.resize(d_symbol_count == h.symbol_count ? (h.bits_before_tail + 7) / 8
                                                        : (bit_count - tail_bits) / 8);
    if (!d_inverter.decode(d_soft_bits.data(), d_scrambled.size(), h.scheme->code_period(),
                           d_scrambled.data()))
        decoder.decode(d_soft_bits.data(), d_scrambled.size(), d_scrambled.data());
}

void data_decoder::decode_ldpc(symbol_reader& reader, const sample_view& samples, const header& h) {
    const ldpc_layout& layout = *h.codewords;
    soft_bit* const first = d_soft_bits.data();
    soft_bit* const end = read_symbols(reader, samples, h, first);
    std::fill(end, first + layout.coded_bits(), 0);
    d_scrambled.resize((layout.data_bits() + 7) / 8);
    ldpc_decode(layout, first, d_scrambled.data());
    if (d_symbol_count < h.symbol_count)
        d_scrambled.resize(int64_t{layout.data_bits()} * (end - first) / layout.coded_bits() / 8);
}

sent_data data_decoder::recall(const header& h, int most_symbols) {
    const int known_bytes = d_scrambled.size(), per_symbol = h.scheme->data_bits_per_symbol();
    const int known_symbols = known_bytes >= service_bytes + h.length_bytes
                                  ? h.symbol_count
                                  : 8 * known_bytes / per_symbol;
    const int symbol_count = std::min(known_symbols, most_symbols);
    if (h.codewords) {
        d_scrambled.resize((h.codewords->data_bits() + 7) / 8);
        ldpc_encode(*h.codewords, d_scrambled.data(), d_soft_bits.data());
        soft_bit* const bits = d_soft_bits.data();
        std::transform(bits, bits + symbol_count * h.scheme->coded_bits_per_symbol(), bits,
                       [](soft_bit bit) { return bit > 0 ? 1 : -1; });
        return {nullptr, bits, symbol_count};
    }

    // What follows the tail is scrambled zeros (17.3.5.4).
    const int padding_bytes = std::max(0, (known_symbols * per_symbol + 7) / 8 - known_bytes);
    d_scrambled.resize(known_bytes + padding_bytes + sent_data::overrun_bytes);
    uint8_t* const padding = &d_scrambled[known_bytes];
    scrambler_of(h).apply(d_scrambled.data(), known_bytes, padding, padding_bytes, padding);
    const int tail = std::min(8 * known_bytes, h.bits_before_tail);
    for (int bit = tail; bit < tail + tail_bits; ++bit)
        d_scrambled[bit / 8] &= ~(1 << bit % 8);
    return {d_scrambled.data(), nullptr, symbol_count};
}

} // namespace gr::rffi::phy
