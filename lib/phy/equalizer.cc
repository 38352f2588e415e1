// SPDX-License-Identifier: GPL-3.0-or-later
#include "equalizer.h"

namespace gr::rffi::phy {

int64_t equalizer::begin(const sample_view& samples, const detection& preamble) {
    d_preamble = preamble;
    const int64_t start = preamble.sample_index;
    d_reader.train(samples, start, preamble.cfo_rad_per_sample);
    d_suspects_tone = d_reader.suspects_tone();
    // The three symbols after the training fields are all that a header can have.
    const sample_view own = samples.slice(start, start + header_samples);
    const auto cleaned = retrain_without_tones(own, start + signal_field + 3 * symbol_samples);
    d_header = read_header(d_reader, d_viterbi, cleaned.value_or(own));
    return start + d_header.sample_count;
}

bool equalizer::is_own_training(int64_t sample_index) const {
    constexpr int middle_of_second_ht_signal_symbol = legacy_data_field + 3 * symbol_samples / 2;
    return d_header.mcs >= 0 &&
           sample_index - d_preamble.sample_index <= middle_of_second_ht_signal_symbol;
}

std::optional<sample_view> equalizer::retrain_without_tones(const sample_view& samples,
                                                            int64_t end) {
    const int64_t start = d_preamble.sample_index;
    const float cfo = d_reader.cfo_rad_per_sample();
    if (!d_suspects_tone || !d_canceller.cancel(samples.slice(start + preamble_offset, end), cfo))
        return {};
    d_reader.train(d_canceller.cleaned(), start, cfo, d_canceller.residue());
    return d_canceller.cleaned();
}

void equalizer::read_data(const sample_view& samples, int symbol_count, soft_burst& out) {
    const header& h = d_header;
    const bool is_ht = h.format == frame_format::ht;
    if (is_ht)
        d_reader.train_ht(samples, h.guard_samples);

    const int bits_per_symbol = h.scheme->data_bits_per_symbol();
    soft_bit* next = std::fill_n(out.soft_bits(), lead_soft_bits, -max_soft_bit);
    next = std::copy_n(h.first_soft_bits.begin(), 2 * bits_per_symbol * h.symbols_read, next);
    for (int symbol = h.symbols_read; symbol < symbol_count; ++symbol) {
        const int offset = h.data_offset + symbol * h.samples_per_symbol() + h.guard_samples;
        const auto pilots = is_ht ? ht_pilots(symbol) : legacy_pilots(symbol + 1);
        h.scheme->to_code_order(d_reader.read(samples, offset, pilots, *h.scheme).data(), next);
        next += 2 * bits_per_symbol;
    }
    const int bit_count = symbol_count * bits_per_symbol;
    out.psdu_bytes = std::min(h.length_bytes, (bit_count - service_bits - tail_bits) / 8);
    out.code_period = h.scheme->code_period();
    out.soft_bit_count = soft_bits_for(service_bits / 8 + out.psdu_bytes);
}

void equalizer::finish(const sample_view& samples, const cut& limit, soft_burst& out) {
    const header& h = d_header;
    const int64_t start = d_preamble.sample_index;
    // An echo's delay, or a fast clock, makes a whole burst seem to end late.
    const int slack_samples = long_guard_samples + h.sample_count / 8000;
    const int64_t end = std::min(start + h.sample_count, limit.lost_from + slack_samples);
    const int symbol_count = (end - start - h.data_offset) / h.samples_per_symbol();

    out.psdu_bytes = out.soft_bit_count = 0;
    out.aggregated = h.aggregated;
    if (!h.refusal &&
        symbol_count >= (h.aggregated ? std::min(2, h.symbol_count) : h.symbol_count)) {
        const sample_view own =
            samples.slice(start, std::min(end, limit.lost_from) + overrun_samples);
        const auto cleaned = retrain_without_tones(own, end);
        if (cleaned) // Only to bring the fresh tracker past the headers.
            read_header(d_reader, d_viterbi, *cleaned);
        read_data(cleaned.value_or(own), symbol_count, out);
    }

    frame_facts& facts = out.facts;
    facts.outcome = h.refusal.value_or(frame_outcome::bad_fcs);
    if (limit.damaged_from + slack_samples < start + h.sample_count &&
        !is_other_format(facts.outcome))
        facts.outcome = limit.reason;
    facts.sample_index = start;
    facts.sample_count = h.sample_count;
    facts.format = h.format;
    facts.length_bytes = h.length_bytes;
    facts.rate_mbps = h.rate_mbps;
    facts.mcs = h.mcs;
    facts.short_gi = h.guard_samples == short_guard_samples;
    facts.cfo_hz = d_reader.cfo_rad_per_sample() * sample_rate_hz / two_pi;
    facts.snr_db = 10 * std::log10(d_reader.snr());
    facts.power_dbfs = 10 * std::log10(d_reader.signal_power());
}

} // namespace gr::rffi::phy
