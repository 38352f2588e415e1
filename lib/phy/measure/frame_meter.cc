// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_meter.h"

#include "report.h"
#include "symbol_edges.h"
#include "symbol_spectra.h"
#include "turn_on.h"

#include "phy/extremes.h"
#include "phy/kernels.h"
#include "phy/ofdm/he_fields.h"

#include <bitset>

namespace gr::rffi::phy {
namespace {

std::optional<quiet_air> air_before(const sample_view& samples, int64_t start,
                                    const known_burst& burst) {
    // A transmitter's carrier may come up a microsecond before its preamble.
    constexpr int count = frame_meter::lead_samples - 32;
    if (!samples.holds(start - frame_meter::lead_samples, count))
        return {};
    const complex* quiet = samples.at(start - frame_meter::lead_samples);
    const complex mean = measure_extent(quiet, count).mean;
    return quiet_air{(mean - burst.mean) / burst.rms,
                     energy(quiet, count, mean) / (count * burst.rms * burst.rms), count};
}

//! Enough to know the image to 0.0004, past which a real radio's own changes count for more.
int symbols_worth_measuring(float snr) {
    constexpr float fewest = 14, most = max_measured_symbols - 4;
    return std::fmin(std::fmax(14000 / snr, fewest), most);
}

using symbol_set = std::bitset<frame_meter::max_data_symbols>;

//! Both ends, the droop's stretches, and pairs between. Pairs show the phase noise; uneven gaps
//! keep any CFO from turning the receiver's image or DC by whole turns between them.
symbol_set choose_data_symbols(const decoded_burst& burst) {
    const int count = std::min(burst.data.symbol_count, frame_meter::max_data_symbols);
    const int wanted = symbols_worth_measuring(burst.snr);
    symbol_set chosen;
    if (count <= wanted)
        return ~chosen >> (chosen.size() - count);

    int chosen_count = 0;
    const auto choose = [&](int first, int run) {
        for (int symbol = std::max(first, 0); symbol < std::min(first + run, count); ++symbol) {
            chosen_count += !chosen[symbol];
            chosen[symbol] = true;
        }
    };
    choose(0, 2);
    choose(count - 2, 2);
    for (const int offset : {early_droop_offset, late_droop_offset})
        choose((offset - burst.layout.data_offset + fft_size - 1) /
                   burst.layout.samples_per_symbol(),
               4);
    constexpr double golden_ratio = 1.618033988749895;
    for (int pair = 1; chosen_count < wanted; ++pair)
        choose(int(pair * golden_ratio * count) % count, 2);
    return chosen;
}

void turn_data_to_quadrature(split_spectrum& sent) {
    std::swap(sent.re, sent.im);
    for (const int k : numerology::legacy().pilots)
        std::swap(sent.re(k), sent.im(k));
}

} // namespace

split_spectrum& frame_meter::add_symbol(int offset) {
    d_known.symbols.emplace_back().offset = offset;
    return d_known.symbols.back().sent;
}

void frame_meter::add_legacy_fields(const header& h, bool has_transient) {
    if (!has_transient)
        add_symbol(first_long_symbol) = training_spectrum(legacy_edge);
    add_symbol(first_long_symbol + fft_size) = training_spectrum(legacy_edge);
    add_signal(h.signal_bits, 0, modulation::signal(), 0);
}

split_spectrum& frame_meter::add_signal(uint64_t bits, int symbol, const modulation& scheme,
                                        int index) {
    const uint64_t padded[] = {bits, 0};
    split_spectrum& sent = add_symbol(signal_symbol_offset(index));
    rebuild_symbol(reinterpret_cast<const uint8_t*>(padded), symbol, scheme, signal_pilots(index),
                   sent);
    return sent;
}

void frame_meter::add_later_signal(const header& h) {
    const uint64_t bits = *h.later_signal_bits;
    if (h.format == frame_format::ht || h.format == frame_format::vht) {
        for (const int symbol : {0, 1}) {
            split_spectrum& sent = add_signal(bits, symbol, modulation::signal(), 1 + symbol);
            if (h.format == frame_format::ht || symbol == 1)
                turn_data_to_quadrature(sent);
        }
        return;
    }
    // Both SIGNALs have four more subcarriers (27.3.11.5), and all of these fields' subcarriers are
    // as strong as those of the legacy training.
    add_signal(h.signal_bits, 0, modulation::signal(), 1);
    const float amplitude = training_spectrum(legacy_edge).re(1);
    for (auto symbol = d_known.symbols.end() - 2; symbol != d_known.symbols.end(); ++symbol)
        for (const int k : {-ht_edge, 1 - ht_edge, ht_edge - 1, ht_edge})
            symbol->sent.re(k) = k == ht_edge ? amplitude : -amplitude;
    for (const int symbol : {0, 1}) {
        const int index = 2 + symbol * (h.extended_range ? 2 : 1);
        for (float& value : add_signal(bits, symbol, long_signal_scheme(), index).re)
            value *= std::sqrt(float(ht_edge) / legacy_edge);
    }
}

void frame_meter::add_data(const decoded_burst& burst) {
    const header& h = burst.layout;
    const sent_data& data = burst.data;
    const symbol_set chosen = choose_data_symbols(burst);
    for (int symbol = 0; symbol < std::min(data.symbol_count, max_data_symbols); ++symbol) {
        if (!chosen[symbol])
            continue;
        split_spectrum& sent = add_symbol(h.symbol_offset(symbol));
        if (h.ldpc)
            map_symbol(data.code_bits + symbol * h.scheme->coded_bits_per_symbol(), *h.scheme,
                       h.pilots(symbol), sent);
        else
            rebuild_symbol(data.data_bits, symbol, *h.scheme, h.pilots(symbol), sent);
    }
}

void frame_meter::trace_gain(int settled_offset) {
    d_points.clear();
    for (const known_symbol& symbol : d_known.symbols)
        if (symbol.offset >= settled_offset)
            add_gain_point(d_points, symbol.offset, symbol.gain, d_known.cfo_rad_per_sample,
                           symbol.gain_variance);
}

measurements frame_meter::measure(const sample_view& samples, const decoded_burst& burst) {
    const header& h = burst.layout;
    const bool has_transient = may_have_transient(samples, burst.start, burst.cfo_rad_per_sample);
    d_known.edge_subcarrier = h.scheme->edge_subcarrier();
    d_known.symbols.clear();
    // The fields before a burst's own training symbol may leave by other antennas than its data.
    if (h.training)
        add_symbol(h.training->offset + long_guard_samples) = training_spectrum(ht_edge);
    else
        add_legacy_fields(h, has_transient);
    add_data(burst);
    measurements out = fit(samples, burst, has_transient);
    allow_for_transmission(h, out);
    return out;
}

measurements frame_meter::measure_opening(const sample_view& samples, const decoded_burst& burst,
                                          const pilot_trace& pilots) {
    const header& h = burst.layout;
    const bool has_transient = may_have_transient(samples, burst.start, burst.cfo_rad_per_sample);
    d_known.edge_subcarrier = legacy_edge;
    d_known.symbols.clear();
    add_legacy_fields(h, has_transient);
    add_later_signal(h);
    measurements out = fit(samples, burst, has_transient);
    if (!h.refusal)
        report_pilots(pilots, burst.cfo_rad_per_sample, burst.clock_error, out);
    if (h.format == frame_format::he || h.format == frame_format::eht)
        allow_for_he_opening(h.extended_range, out);
    allow_for_transmission(h, out);
    return out;
}

void frame_meter::report_pilots(const pilot_trace& pilots, float cfo_rad_per_sample,
                                float clock_error, measurements& out) {
    // The errors that all symbols share, such as the channel estimate's, are not in the variance.
    const float clock_deviation = std::sqrt(pilots.clock_variance) + 0.3e-6f;
    if (!(out.clock_error_ppm < 1e6f * clock_deviation)) {
        out.clock_ppm = 1e6f * clock_error;
        out.clock_error_ppm = 1e6f * clock_deviation;
    }
    // The clock's error moves the burst's centre against ours.
    const double own_cfo = cfo_rad_per_sample + clock_error * pilots.centre_rad_per_sample;
    d_points.clear();
    for (const pilot_phase& seen : pilots.phases)
        d_points.push_back(
            {seen.offset, float(seen.phase_rad - own_cfo * seen.offset), 0, seen.variance});
    measurements trends;
    report_trends(d_points, cfo_rad_per_sample, trends);
    const float error_hz =
        std::hypot(trends.frame_cfo_error_hz,
                   clock_deviation * pilots.centre_rad_per_sample * sample_rate_hz / two_pi);
    if (error_hz < out.frame_cfo_error_hz) {
        out.frame_cfo_hz = trends.frame_cfo_hz;
        out.frame_cfo_error_hz = error_hz;
    }
}

measurements frame_meter::fit(const sample_view& samples, const decoded_burst& burst,
                              bool has_transient) {
    measurements out;
    d_known.cfo_rad_per_sample = burst.cfo_rad_per_sample;
    d_known.clock_error = burst.clock_error;
    if (!fill_spectra(samples, burst.start, d_known))
        return out;
    const fit_result found = fit_symbols(d_known, air_before(samples, burst.start, d_known));
    if (!std::isfinite(found.misfit))
        return out;
    report_fit(d_known, found, measure_edges(samples, burst.start, d_known, found), out);
    report_ramp(samples, burst.start, has_transient, out);

    trace_gain(has_transient ? signal_field : 0);
    report_trends(d_points, d_known.cfo_rad_per_sample, out);
    return out;
}

} // namespace gr::rffi::phy
