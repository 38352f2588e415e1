// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_meter.h"

#include "report.h"
#include "symbol_edges.h"
#include "symbol_spectra.h"
#include "turn_on.h"

#include "phy/extremes.h"
#include "phy/kernels.h"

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
    const int count = std::min(burst.symbol_count, frame_meter::max_data_symbols);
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

} // namespace

void frame_meter::choose_symbols(const decoded_burst& burst, bool has_transient) {
    auto& symbols = d_known.symbols;
    const auto add = [&](int offset) -> split_spectrum& {
        symbols.emplace_back().offset = offset;
        return symbols.back().sent;
    };
    symbols.clear();
    // The fields before a burst's own training symbol may leave by other antennas than its data.
    const header& h = burst.layout;
    if (h.later_signal_bits) {
        add(ht_long_training_field + long_guard_samples) =
            training_spectrum(d_known.edge_subcarrier);
    } else {
        if (!has_transient)
            add(first_long_symbol) = training_spectrum(legacy_edge);
        add(first_long_symbol + fft_size) = training_spectrum(legacy_edge);
        const uint64_t signal_bits = h.signal_bits;
        rebuild_symbol(reinterpret_cast<const uint8_t*>(&signal_bits), 0, modulation::signal(),
                       signal_pilots(0), add(signal_field + long_guard_samples));
    }
    const symbol_set chosen = choose_data_symbols(burst);
    for (int symbol = 0; symbol < std::min(burst.symbol_count, max_data_symbols); ++symbol)
        if (chosen[symbol])
            rebuild_symbol(burst.data_bits, symbol, *h.scheme, h.pilots(symbol),
                           add(h.data_offset + symbol * h.samples_per_symbol() + h.guard_samples));
}

void frame_meter::trace_gain(int settled_offset) {
    d_points.clear();
    for (const known_symbol& symbol : d_known.symbols)
        if (symbol.offset >= settled_offset)
            add_gain_point(d_points, symbol.offset, symbol.gain, d_known.cfo_rad_per_sample,
                           symbol.gain_variance);
}

measurements frame_meter::measure(const sample_view& samples, const decoded_burst& burst) {
    measurements out;
    d_known.edge_subcarrier = burst.layout.scheme->edge_subcarrier();
    d_known.cfo_rad_per_sample = burst.cfo_rad_per_sample;
    d_known.clock_error = burst.clock_error;
    const bool has_transient = may_have_transient(samples, burst.start, burst.cfo_rad_per_sample);
    choose_symbols(burst, has_transient);
    if (!fill_spectra(samples, burst.start, d_known))
        return out;
    const fit_result fit = fit_symbols(d_known, air_before(samples, burst.start, d_known));
    if (!std::isfinite(fit.misfit))
        return out;
    report_fit(d_known, fit, measure_edges(samples, burst.start, d_known, fit), out);
    report_ramp(samples, burst.start, has_transient, out);

    trace_gain(has_transient ? signal_field : 0);
    report_trends(d_points, d_known.cfo_rad_per_sample, out);
    return out;
}

} // namespace gr::rffi::phy
