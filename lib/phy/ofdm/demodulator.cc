// SPDX-License-Identifier: GPL-3.0-or-later
#include "demodulator.h"

#include "training_check.h"

namespace gr::rffi::phy {
namespace {

/*!
 * A later format may set a new power for its own training fields. Of one whose data is not
 * measured, they may differ from the data too, and 80 samples of a long symbol have no steady
 * power.
 */
int steady_offset(const header& h) {
    return frame_meter::rebuilds_data(h) ? h.training->offset : h.sample_count;
}

} // namespace

std::unique_ptr<demodulator> make_detected_family() {
    return std::make_unique<ofdm_demodulator>();
}

int64_t ofdm_demodulator::begin(const sample_view& samples, const detection& start) {
    d_start = start.sample_index;
    samples.prefetch();
    d_reader.train(samples, d_start, start.cfo_rad_per_sample);
    d_suspects_tone = d_reader.suspects_tone();
    // The three symbols after the training fields are enough to know its end.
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

void ofdm_demodulator::read_data(const sample_view& samples, const wide_view& wide, int64_t end,
                                 received_burst& out) {
    header& h = d_header;
    if (h.read_rest)
        h.read_rest(h, d_reader, d_viterbi, samples);
    if (h.refusal)
        return;
    const int symbol_count =
        std::min<int>((end - d_start - h.data_offset) / h.samples_per_symbol(), h.symbol_count);
    if (symbol_count < (h.aggregated ? std::min(2, h.symbol_count) : h.symbol_count))
        return;
    const wide_view band = h.width_mhz > 20 ? wide : wide_view{samples, 1};
    if (h.training && !d_reader.train_data(band, *h.scheme, *h.training, h.guard_samples)) {
        h.refusal = outcome_of(h.format, refusal_reason::wide);
        return;
    }
    d_decoder.decode(d_reader, d_viterbi, band.samples, h, symbol_count, out);
    if (is_labelled(out, d_mpdus))
        measure(samples, out);
}

void ofdm_demodulator::measure(const sample_view& samples, received_burst& out) {
    const header& h = d_header;
    decoded_burst burst = {
        d_start, h, {}, d_reader.cfo_rad_per_sample(), d_reader.clock_error(), d_reader.snr()};
    measurements& values = out.facts;
    if (!h.refusal && frame_meter::rebuilds_data(h)) {
        burst.data = d_decoder.recall(h, frame_meter::max_data_symbols);
        values = d_meter.measure(samples, burst);
    } else {
        values = d_meter.measure_opening(samples, burst, d_reader.trace());
    }
}

void ofdm_demodulator::finish(const sample_view& samples, const wide_view& wide, const cut& limit,
                              received_burst& out) {
    const header& h = d_header;
    // An echo's delay, or a fast clock, makes a whole burst seem to end late.
    const int slack_samples = long_guard_samples + h.sample_count / 8000;
    const int64_t end = std::min(d_start + h.sample_count, limit.lost_from + slack_samples);
    // Only an A-MPDU is of use in part. Its later headers are worth reading in any case.
    const bool is_whole = end == d_start + h.sample_count;
    if ((h.read_rest || (!h.refusal && (is_whole || h.aggregated))) &&
        end >= d_start + std::min(h.sample_count, ht_long_training_field)) {
        const sample_view own =
            samples.slice(samples.begin, std::min(end, limit.lost_from) + overrun_samples);
        const auto cleaned = retrain_without_tones(own, end);
        if (cleaned) // Only to bring the fresh tracker past the headers.
            read_header(d_reader, d_viterbi, *cleaned);
        read_data(cleaned.value_or(own), wide, end, out);
    }

    // The exchange may yet say whose it is, and its stored preamble alone would mislead.
    if (h.refusal && h.width_mhz > 20 && h.later_signal_bits)
        measure(samples, out);

    frame_facts& facts = out.facts;
    facts.outcome = h.refusal.value_or(frame_outcome::bad_fcs);
    if (limit.damaged_from + slack_samples < d_start + h.sample_count &&
        !is_other_format(facts.outcome))
        facts.outcome = limit.reason;
    facts.sample_index = d_start;
    facts.sample_count = h.sample_count;
    facts.format = h.format;
    static_cast<transmission&>(facts) = h;
    facts.guard_ns = h.guard_samples * 50;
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
    const header& h = d_header;
    check.steady_from = d_start + (h.refusal    ? facts.sample_count
                                   : h.training ? steady_offset(h)
                                                : short_training_end);
    check.random_from = d_start + first_long_symbol + fft_size;
    check.is_circular = true;
    return check;
}

} // namespace gr::rffi::phy
