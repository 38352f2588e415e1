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

const per_bin<complex>& ones() {
    static const auto values = [] {
        per_bin<complex> all;
        all.fill(1);
        return all;
    }();
    return values;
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
    d_plan = &numerology::legacy();
    d_distortion_share = 1;
    d_centre_rad_per_sample = 0;
    std::copy(interference.begin(), interference.end(), d_interference.begin());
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
    use_smooth_channel(channel, 2);
}

float symbol_reader::cfo_rad_per_sample() const {
    return d_tracker.cfo_rad_per_sample() - d_tracker.clock_error() * d_centre_rad_per_sample;
}

void symbol_reader::use_smooth_channel(spectrum& channel, int symbols_averaged) {
    const int edge_subcarrier = d_plan->subcarriers.back();
    const float noise_power =
        d_noise_power + spread_distortion * mean_power(channel, edge_subcarrier);
    smooth(channel, edge_subcarrier, noise_power / symbols_averaged);
    use_channel(channel.data());
}

void symbol_reader::use_channel(const complex* channel, const complex* second_channel) {
    const numerology& plan = *d_plan;
    const int size = plan.fft_size(), used = plan.subcarriers.size();
    for (int bin = 0; bin < size; ++bin)
        d_unit[bin] = std::norm(channel[bin]);
    if (second_channel)
        for (int bin = 0; bin < size; ++bin)
            d_unit[bin] += std::norm(second_channel[bin]);
    const float power = std::reduce(d_unit.begin(), d_unit.begin() + size) / used;
    const float noise_power = d_noise_power + d_distortion_share * spread_distortion * power;
    const float own_share = d_distortion_share * own_distortion;

    per_bin<float> weights;
    for (int bin = 0; bin < size; ++bin) {
        weights[bin] = 1 / (noise_power + own_share * d_unit[bin] + d_interference[bin] * power);
        d_unit[bin] *= weights[bin];
    }
    const float scale = d_weight_scale =
        nominal_soft_bit * used / std::reduce(d_unit.begin(), d_unit.begin() + size);
    for (int bin = 0; bin < size; ++bin) {
        d_weights[0][bin] = std::conj(channel[bin]) * (weights[bin] * scale);
        d_unit[bin] *= scale;
    }
    if (second_channel)
        for (int bin = 0; bin < size; ++bin)
            d_weights[1][bin] = std::conj(second_channel[bin]) * (weights[bin] * scale);

    pilot_tracker::pilot_samples at_pilots, pilot_weights;
    for (size_t i = 0; i < plan.pilots.size(); ++i) {
        const int bin = plan.bin(plan.pilots[i]);
        at_pilots[i] = channel[bin];
        pilot_weights[i] = std::conj(channel[bin]) * weights[bin];
    }
    d_tracker.set_channel(plan, at_pilots, pilot_weights);
    d_tracker.restart();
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

symbol_reader::tracked_symbol symbol_reader::track(const sample_view& samples, int offset,
                                                   int step) {
    if (!d_plan->is_like_legacy())
        return track_long(samples, offset, step);
    d_tracker.advance_to(offset);
    const double delay = d_tracker.delay_samples();
    const int slip = std::lrint(delay);
    // The tracker's phase holds for a window that opens as early as the training symbols' did.
    const int lateness = slip + training_window_advance - d_window_advance;
    const double phase_rad = d_tracker.phase_rad() + d_tracker.cfo_rad_per_sample() * lateness;
    const float wrapped_rad = phase_rad - two_pi * std::rint(phase_rad * (1 / two_pi));
    return {transform(samples, offset - d_window_advance + slip), delay_ramp(delay - slip).data(),
            std::polar(1.0f, -wrapped_rad)};
}

symbol_reader::tracked_symbol symbol_reader::track_long(const sample_view& samples, int offset,
                                                        int step) {
    // The tracker's times and phases are those of a legacy window with the same middle.
    const int length = d_plan->window_samples / step, multiple = d_tuning.rate_multiple;
    d_tracker.advance_to(offset + (length - fft_size) / 2);
    const double delay = d_tracker.delay_samples() * multiple;
    const double cfo = d_tracker.cfo_rad_per_sample() / multiple;
    const int slip = std::lrint(delay), count = length * multiple;
    const int opening = (offset - d_window_advance) * multiple + slip;
    const double phase_rad =
        d_tracker.phase_rad() + cfo * (slip - count / 2) + d_tuning.centre_rad_per_sample * opening;
    d_long_transform.run(samples, d_tuning,
                         {d_start * multiple + opening, count, phase_rad, cfo, delay - slip},
                         *d_plan, d_long_received.data());
    return {d_long_received.data(), ones().data(), 1};
}

void symbol_reader::keep(const tracked_symbol& symbol, complex factor,
                         per_bin<complex>& out) const {
    const int size = d_plan->fft_size();
    derotate(symbol.received, 0, symbol.ramp, out.data(), size);
    factor *= symbol.common;
    for (int bin = 0; bin < size; ++bin)
        out[bin] *= factor;
}

//! Returns the factor by which the pilots correct the symbol's gain and phase.
complex symbol_reader::follow_pilots(const tracked_symbol& symbol, pilot_values pilots) {
    const numerology& plan = *d_plan;
    pilot_tracker::pilot_samples received;
    for (size_t i = 0; i < plan.pilots.size(); ++i)
        received[i] = symbol[plan.bin(plan.pilots[i])];
    const double predicted_rad = d_tracker.phase_rad();
    const auto seen = d_tracker.observe(received, pilots);
    if (seen && d_phases.size() < max_phases)
        d_phases.push_back(*seen);
    return std::polar(1 / d_tracker.gain(), float(predicted_rad - d_tracker.phase_rad()));
}

soft_bit* symbol_reader::read(const sample_view& samples, int offset, pilot_values pilots,
                              const modulation& scheme) {
    const auto symbol = track(samples, offset);
    const complex correction = follow_pilots(symbol, pilots) * scheme.rms_amplitude();
    demap(symbol.received, d_weights[0].data(), symbol.ramp, symbol.common * correction,
          d_unit.data(), d_plan->fft_size(), scheme.bits_per_axis(), d_soft[0]);
    return d_soft[0];
}

std::array<const soft_bit*, 2> symbol_reader::read_pair(const sample_view& samples,
                                                        std::array<int, 2> offsets,
                                                        const pilot_values (&pilots)[2][2],
                                                        const modulation& scheme) {
    const numerology& plan = *d_plan;
    static const pilot_pattern positive("++++");
    for (int n = 0; n < 2; ++n) {
        // The pilots arrive as the sum of both streams'.
        pilot_tracker::pilot_samples expected, weights;
        for (size_t i = 0; i < plan.pilots.size(); ++i)
            for (int stream = 0, bin = plan.bin(plan.pilots[i]); stream < 2; ++stream) {
                expected[i] += d_channels[stream][bin] * pilots[n][stream][i];
                weights[i] += d_weights[stream][bin] * (pilots[n][stream][i] / d_weight_scale);
            }
        d_tracker.set_channel(plan, expected, weights);
        const auto symbol = track(samples, offsets[n]);
        keep(symbol, follow_pilots(symbol, positive(0, 0)), d_kept[n]);
    }
    for (int bin = 0; bin < plan.fft_size(); ++bin) {
        const complex first = d_kept[0][bin], second = d_kept[1][bin];
        d_kept[0][bin] = d_weights[0][bin] * first + std::conj(d_weights[1][bin] * second);
        d_kept[1][bin] = d_weights[0][bin] * second - std::conj(d_weights[1][bin] * first);
    }
    for (int n = 0; n < 2; ++n)
        demap(d_kept[n].data(), ones().data(), ones().data(), scheme.rms_amplitude(), d_unit.data(),
              plan.fft_size(), scheme.bits_per_axis(), d_soft[n]);
    return {d_soft[0], d_soft[1]};
}

} // namespace gr::rffi::phy
