// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_reader.h"

#include <gnuradio/rffi/frame.h>

#include <numeric>
#include <vector>

namespace gr::rffi::phy {
namespace {

// The long symbols' double guard interval lets their window open early for any channel.
constexpr int training_window_advance = 8;
// Distortion that repeats in both long symbols, and so escapes the noise estimate: a share of each
// subcarrier's own power, and a share of the mean.
constexpr float own_distortion = 3e-3f;
constexpr float spread_distortion = 5e-4f;
// The soft bit of an average subcarrier's least reliable bit, without noise.
constexpr float nominal_soft_bit = 12;
// The turn-on transient leaves about 2 kHz in the long symbols.
constexpr double settling_rad_per_sample = two_pi * 2e3 / sample_rate_hz;

constexpr int dc_samples = short_training_end - preamble_offset;

//! The short symbols have nothing near DC, whatever the CFO; a Hann window keeps the rest out.
complex estimate_dc(const complex* short_symbols) {
    static const auto window = [] {
        std::array<complex, dc_samples> weights;
        for (int n = 0; n < dc_samples; ++n)
            weights[n] = (1 - std::cos(two_pi * (n + 0.5) / dc_samples)) / dc_samples;
        return weights;
    }();
    return dot(short_symbols, window.data(), dc_samples);
}

//! The variance of `estimate_dc`, from all that does not repeat as short symbols do.
float dc_variance(const complex* short_symbols, complex dc) {
    constexpr int count = dc_samples - short_symbol_samples;
    const complex* later = short_symbols + short_symbol_samples;
    const float total = (energy(short_symbols, count, dc) + energy(later, count, dc)) / 2;
    const float repeated = std::abs(dot(later, short_symbols, count, dc));
    constexpr float hann_noise_gain = 1.5f / dc_samples;
    return hann_noise_gain * (total - repeated) / count;
}

//! Undoes a delay of at most half a sample.
const spectrum& delay_ramp(double fraction) {
    constexpr int steps = 128;
    static const auto ramps = [] {
        std::vector<spectrum> table(steps + 1);
        for (int i = 0; i <= steps; ++i) {
            table[i].fill(1);
            advance_window(table[i], 0.5 - double(i) / steps);
        }
        return table;
    }();
    return ramps[int((fraction + 0.5) * steps + 0.5)];
}

//! A tone differs between the long symbols, unless it sits on a subcarrier and stands out there.
bool shows_tone(const spectrum& mean_symbol, const spectrum& channel,
                const per_subcarrier<float>& noise, float mean_noise) {
    const float noise_limit = 12 * mean_noise, power = mean_power(channel, legacy_edge);
    if (noise[index_of_highest(noise.data(), fft_size)] > noise_limit)
        return true;
    for (int bin = legacy_edge + 1; bin < fft_size - legacy_edge; ++bin)
        if (std::norm(mean_symbol[bin]) > 0.05f * power + noise_limit)
            return true;
    // The window's advance turns each subcarrier against its neighbours by this much.
    static const complex turn(std::polar(0.5, two_pi * training_window_advance / fft_size));
    float highest_bump = 0, mean_bump = 0;
    for (int distance = 2; distance < legacy_edge; ++distance)
        for (const int k : {-distance, distance}) {
            const float bump =
                std::norm(channel(k) - channel(k - 1) * std::conj(turn) - channel(k + 1) * turn);
            highest_bump = std::max(highest_bump, bump);
            mean_bump += bump / (2 * (legacy_edge - 2));
        }
    // A long echo makes bumps too, but all across the band.
    return highest_bump > 0.1f * power + 12 * mean_bump;
}

} // namespace

void symbol_reader::train(const sample_view& samples, int64_t start, float cfo_rad_per_sample,
                          const per_subcarrier<float>& interference) {
    d_start = start;
    d_interference = interference;
    const complex* short_symbols = samples.at(start + preamble_offset);
    d_dc = estimate_dc(short_symbols);
    // Removing a DC that is only the estimate's own noise would add that noise to every symbol.
    if (!(std::norm(d_dc) > 4 * dc_variance(short_symbols, d_dc)))
        d_dc = 0;

    constexpr int window_offset = first_long_symbol - training_window_advance;
    const complex* long_symbols = samples.at(start + window_offset);
    const complex repeat = dot(long_symbols + fft_size, long_symbols, fft_size, d_dc);
    const float power = energy(long_symbols, 2 * fft_size, d_dc) / (2 * fft_size);
    const double cfo =
        cfo_rad_per_sample +
        std::arg(repeat * std::polar(1.0f, -cfo_rad_per_sample * fft_size)) / fft_size;
    fill_rotation(d_rotation.data(), fft_size, -cfo);
    const float scale = 1 / std::sqrt(power * fft_size);
    for (auto& value : d_rotation)
        value *= scale;

    // The tracker's phase is 0 midway between the two symbols.
    const complex half_turn = std::polar(1.0f, float(cfo * fft_size / 2));
    spectrum first, mean_symbol, channel;
    std::copy_n(transform(samples, window_offset), fft_size, first.begin());
    const complex* second = transform(samples, window_offset + fft_size);
    per_subcarrier<float> noise;
    static const auto long_symbol = [] {
        per_subcarrier<float> values{};
        for (int k = -legacy_edge; k <= legacy_edge; ++k)
            values(k) = long_training_value(k);
        return values;
    }();
    for (int bin = 0; bin < fft_size; ++bin) {
        const complex a = first[bin] * half_turn, b = second[bin] * std::conj(half_turn);
        noise[bin] = std::norm(a - b) / 2;
        mean_symbol[bin] = (a + b) / 2.0f;
        channel[bin] = mean_symbol[bin] * long_symbol[bin];
    }
    d_noise_power = 1e-10f + std::reduce(noise.begin(), noise.end()) / fft_size;
    const float signal_share = std::max(1 - d_noise_power, 0.01f);
    d_signal_power = power * signal_share;
    d_snr = signal_share / d_noise_power;
    d_suspects_tone = shows_tone(mean_symbol, channel, noise, d_noise_power);
    if (d_suspects_tone) // It may be too weak to find and cancel.
        for (int bin = 0; bin < fft_size; ++bin)
            d_interference[bin] += std::max(0.0f, noise[bin] - d_noise_power);

    d_profile.measure(channel, d_noise_power / 2, training_window_advance);
    d_window_advance = d_profile.best_window_advance(long_guard_samples);
    advance_window(channel, d_window_advance - training_window_advance);

    const double turn_variance = (1 / d_snr + 0.5 / (d_snr * d_snr)) / fft_size;
    d_tracker.start(cfo, turn_variance / (fft_size * fft_size) +
                             settling_rad_per_sample * settling_rad_per_sample);
    use_channel(channel, legacy_edge, 2);
}

void symbol_reader::train_ht(const sample_view& samples, int data_guard_samples) {
    d_window_advance = d_profile.best_window_advance(data_guard_samples);
    const auto symbol = track(samples, ht_long_training_field + long_guard_samples);
    spectrum channel{};
    for (int k = -ht_edge; k <= ht_edge; ++k)
        channel(k) = symbol.received[k & (fft_size - 1)] * symbol.ramp(k) * symbol.common *
                     long_training_value(k);
    use_channel(channel, ht_edge, 1);
}

void symbol_reader::use_channel(spectrum& channel, int edge_subcarrier, int symbols_averaged) {
    const float power = mean_power(channel, edge_subcarrier);
    const float noise_power = d_noise_power + spread_distortion * power;
    smooth(channel, edge_subcarrier, noise_power / symbols_averaged);

    float total = 0;
    for (int bin = 0; bin < fft_size; ++bin) {
        const float own_power = std::norm(channel[bin]);
        const float weight =
            1 / (noise_power + own_distortion * own_power + d_interference[bin] * power);
        d_weights[bin] = std::conj(channel[bin]) * weight;
        total += d_unit[bin] = own_power * weight;
    }
    d_tracker.set_channel(channel, d_weights);
    const float scale = nominal_soft_bit * 2 * edge_subcarrier / total;
    for (int bin = 0; bin < fft_size; ++bin) {
        d_weights[bin] *= scale;
        d_unit[bin] *= scale;
    }
}

const complex* symbol_reader::transform(const sample_view& samples, int window_offset) {
    const int64_t first = d_start + window_offset;
    if (samples.holds(first, fft_size)) {
        transform_derotated(samples.at(first), d_dc, d_rotation, d_received);
    } else {
        spectrum padded;
        for (int n = 0; n < fft_size; ++n)
            padded[n] = samples.holds(first + n, 1) ? *samples.at(first + n) : d_dc;
        transform_derotated(padded.data(), d_dc, d_rotation, d_received);
    }
    return d_received.data();
}

symbol_reader::tracked_symbol symbol_reader::track(const sample_view& samples, int offset) {
    d_tracker.advance_to(offset);
    const double delay = d_tracker.delay_samples();
    const int slip = std::lrint(delay);
    // The tracker's phase holds for a window that opens as early as the training symbols' did.
    const int lateness = slip + training_window_advance - d_window_advance;
    const double phase_rad = d_tracker.phase_rad() + d_tracker.cfo_rad_per_sample() * lateness;
    const float wrapped_rad = phase_rad - two_pi * std::rint(phase_rad * (1 / two_pi));
    return {transform(samples, offset - d_window_advance + slip), delay_ramp(delay - slip),
            std::polar(1.0f, -wrapped_rad)};
}

const soft_symbol& symbol_reader::read(const sample_view& samples, int offset,
                                       const pilot_values& pilots, const modulation& scheme) {
    const auto symbol = track(samples, offset);
    pilot_tracker::pilot_samples received;
    for (size_t i = 0; i < received.size(); ++i) {
        const int bin = pilot_subcarriers[i] & (fft_size - 1);
        received[i] = symbol.received[bin] * symbol.ramp[bin] * symbol.common;
    }
    const double predicted_rad = d_tracker.phase_rad();
    d_tracker.observe(received, pilots);
    const complex correction = std::polar(scheme.rms_amplitude() / d_tracker.gain(),
                                          float(predicted_rad - d_tracker.phase_rad()));
    demap(symbol.received, d_weights, symbol.ramp, symbol.common * correction, d_unit,
          scheme.bits_per_axis(), d_soft);
    return d_soft;
}

} // namespace gr::rffi::phy
