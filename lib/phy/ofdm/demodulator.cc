// SPDX-License-Identifier: GPL-3.0-or-later
#include "demodulator.h"

#include "training_check.h"

namespace gr::rffi::phy {
namespace {

constexpr int service_bytes = service_bits / 8;

constexpr auto next_byte = [] {
    std::array<uint8_t, 128> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits)
        table[bits] = scrambler_byte_after(bits);
    return table;
}();

//! The SERVICE field starts with seven zeros, which lay the scrambler's state bare (17.3.5.2).
void descramble(const std::vector<uint8_t>& bytes, int psdu_bytes, uint8_t* psdu) {
    constexpr int period = 127;
    std::array<uint8_t, service_bytes + period> sequence;
    const unsigned first_seven = bytes[0] & 0x7f;
    sequence[0] = first_seven | next_byte[first_seven] << 7;
    for (int i = 1; i < service_bytes + std::min(period, psdu_bytes); ++i)
        sequence[i] = next_byte[sequence[i - 1] >> 1];
    for (int first = 0; first < psdu_bytes; first += period) {
        const uint8_t* part = &bytes[service_bytes + first];
        std::transform(part, part + std::min(period, psdu_bytes - first), &sequence[service_bytes],
                       psdu + first, std::bit_xor<uint8_t>());
    }
}

} // namespace

int64_t ofdm_demodulator::begin(const sample_view& samples, const detection& start) {
    d_start = start.sample_index;
    samples.prefetch();
    d_reader.train(samples, d_start, start.cfo_rad_per_sample);
    d_suspects_tone = d_reader.suspects_tone();
    // The three symbols after the training fields are all that a header can have.
    const auto cleaned =
        retrain_without_tones(samples, d_start + signal_field + 3 * symbol_samples);
    d_header = read_header(d_reader, d_viterbi, cleaned.value_or(samples));
    return d_start + d_header.sample_count;
}

// A long channel can make HT-STF and HT-LTF look like a preamble. A real one would have spoilt the
// header before them.
bool ofdm_demodulator::is_own_training(int64_t sample_index) const {
    constexpr int middle_of_second_ht_signal_symbol = legacy_data_field + 3 * symbol_samples / 2;
    return d_header.later_signal_bits &&
           sample_index - d_start <= middle_of_second_ht_signal_symbol;
}

std::optional<sample_view> ofdm_demodulator::retrain_without_tones(const sample_view& samples,
                                                                   int64_t end) {
    const float cfo = d_reader.cfo_rad_per_sample();
    if (!d_suspects_tone || !d_canceller.cancel(samples.slice(d_start + preamble_offset, end), cfo))
        return {};
    d_reader.train(d_canceller.cleaned(), d_start, cfo, d_canceller.residue());
    return d_canceller.cleaned();
}

void ofdm_demodulator::read_data(const sample_view& samples, int symbol_count,
                                 received_burst& out) {
    const header& h = d_header;
    if (h.later_signal_bits)
        d_reader.train_ht(samples, h.guard_samples);

    const int bits_per_symbol = h.scheme->data_bits_per_symbol();
    const int bit_count = symbol_count * bits_per_symbol;
    d_soft_bits.resize(std::max<size_t>(d_soft_bits.size(), soft_bits_for(bit_count / 8 + 1)));
    soft_bit* next = std::fill_n(d_soft_bits.data(), lead_soft_bits, -max_soft_bit);
    next = std::copy_n(h.first_soft_bits.begin(), 2 * bits_per_symbol * h.symbols_read, next);
    for (int symbol = h.symbols_read; symbol < symbol_count; ++symbol) {
        const int offset = h.data_offset + symbol * h.samples_per_symbol() + h.guard_samples;
        const auto& soft = d_reader.read(samples, offset, h.pilots(symbol), *h.scheme);
        h.scheme->to_code_order(soft.data(), next);
        next += 2 * bits_per_symbol;
    }
    // Where the tail is off a byte's boundary, more zeros after it make whole bytes.
    std::fill_n(next, 2 * tail_bits, -max_soft_bit);

    const int byte_count =
        symbol_count == h.symbol_count ? (h.bits_before_tail + 7) / 8 : (bit_count - tail_bits) / 8;
    out.psdu_bytes = std::min(h.length_bytes, byte_count - service_bytes);
    out.aggregated = h.aggregated;
    d_scrambled.resize(byte_count);
    if (!d_inverter.decode(d_soft_bits.data(), d_scrambled.size(), h.scheme->code_period(),
                           d_scrambled.data()))
        d_viterbi.decode(d_soft_bits.data(), d_scrambled.size(), d_scrambled.data());
    descramble(d_scrambled, out.psdu_bytes, out.psdu);
}

void ofdm_demodulator::measure(const sample_view& samples, received_burst& out) {
    const header& h = d_header;
    const int known_bits = 8 * d_scrambled.size(), per_symbol = h.scheme->data_bits_per_symbol();
    const int known_symbols =
        out.psdu_bytes == h.length_bytes ? h.symbol_count : known_bits / per_symbol;

    // What follows the tail is scrambled zeros (17.3.5.4).
    uint8_t scrambler = d_scrambled.back() ^ out.psdu[out.psdu_bytes - 1];
    while (8 * int(d_scrambled.size()) < known_symbols * per_symbol)
        d_scrambled.push_back(scrambler = next_byte[scrambler >> 1]);
    d_scrambled.resize(d_scrambled.size() + rebuild_overrun_bytes);
    const int tail = std::min(known_bits, h.bits_before_tail);
    for (int bit = tail; bit < tail + tail_bits; ++bit)
        d_scrambled[bit / 8] &= ~(1 << bit % 8);

    static_cast<measurements&>(out.facts) = d_meter.measure(
        samples, {d_start, h, d_scrambled.data(), known_symbols, d_reader.cfo_rad_per_sample(),
                  d_reader.clock_error(), d_reader.snr()});
}

void ofdm_demodulator::finish(const sample_view& samples, const cut& limit, received_burst& out) {
    const header& h = d_header;
    // An echo's delay, or a fast clock, makes a whole burst seem to end late.
    const int slack_samples = long_guard_samples + h.sample_count / 8000;
    const int64_t end = std::min(d_start + h.sample_count, limit.lost_from + slack_samples);
    const int symbol_count = (end - d_start - h.data_offset) / h.samples_per_symbol();

    if (!h.refusal &&
        symbol_count >= (h.aggregated ? std::min(2, h.symbol_count) : h.symbol_count)) {
        const sample_view own =
            samples.slice(samples.begin, std::min(end, limit.lost_from) + overrun_samples);
        const auto cleaned = retrain_without_tones(own, end);
        if (cleaned) // Only to bring the fresh tracker past the headers.
            read_header(d_reader, d_viterbi, *cleaned);
        read_data(cleaned.value_or(own), symbol_count, out);
        if (is_labelled(out, d_mpdus))
            measure(cleaned.value_or(own), out);
    }

    frame_facts& facts = out.facts;
    facts.outcome = h.refusal.value_or(frame_outcome::bad_fcs);
    if (limit.damaged_from + slack_samples < d_start + h.sample_count &&
        !is_other_format(facts.outcome))
        facts.outcome = limit.reason;
    facts.sample_index = d_start;
    facts.sample_count = h.sample_count;
    facts.format = h.format;
    facts.length_bytes = h.length_bytes;
    facts.rate_mbps = h.rate_mbps;
    facts.mcs = h.mcs;
    facts.short_gi = h.guard_samples == short_guard_samples;
    facts.cfo_hz = d_reader.cfo_rad_per_sample() * sample_rate_hz / two_pi;
    facts.snr_db = 10 * std::log10(d_reader.snr());
    facts.power_dbfs = 10 * std::log10(d_reader.signal_power());
    std::copy_n(samples.at(d_start + preamble_offset), preamble_samples, facts.preamble);
}

preamble_check ofdm_demodulator::check_preamble(const sample_view& samples,
                                                const frame_facts& facts) const {
    const float power = d_reader.signal_power();
    preamble_check check =
        check_training_fields(samples, d_start, d_reader.cfo_rad_per_sample(), power);
    // This leaves out a tone that was cancelled, which the stored preamble still holds.
    check.least_noise = std::min(check.least_noise, power / d_reader.snr());
    // A later format may set a new power for its own training fields.
    check.steady_from = d_start + (d_header.refusal             ? facts.sample_count
                                   : d_header.later_signal_bits ? ht_long_training_field
                                                                : short_training_end);
    check.random_from = d_start + first_long_symbol + fft_size;
    check.is_circular = true;
    return check;
}

} // namespace gr::rffi::phy
