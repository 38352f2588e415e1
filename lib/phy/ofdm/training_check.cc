// SPDX-License-Identifier: GPL-3.0-or-later
#include "training_check.h"

#include "ofdm.h"
#include "phy/kernels.h"

#include <numeric>

namespace gr::rffi::phy {
namespace {

constexpr int period = short_symbol_samples;
using stretch = std::array<complex, period>;

// The last samples of a field already show the next one, through filters and windows.
constexpr std::array short_offsets = {32, 48, 64, 80, 96, 112, 120};
constexpr std::array long_offsets = {192, 208, 224, 232};
constexpr int long_window = 184;
// What does not repeat in a sound preamble. An ESP32's turn-on transient doubles it at first.
constexpr float own_noise_share = 0.004f;
constexpr int transient_periods = 3;

//! At a power of about 1, and without its mean, which takes DC out and still repeats.
stretch centred(const complex* samples, float scale) {
    const complex mean = std::reduce(samples, samples + period) / float(period);
    stretch out;
    std::transform(samples, samples + period, out.begin(),
                   [&](complex sample) { return (sample - mean) * scale; });
    return out;
}

//! How a stretch resembles a model of it.
struct likeness {
    float gain;  //!< Its amplitude over the model's,
    float match; //!< and the share of its energy that the model explains.
    float noise; //!< In each of the two, beyond a gain, a phase and the receiver's image.

    likeness() = default;
    likeness(const stretch& a, const stretch& model) {
        stretch mirrored;
        std::transform(model.begin(), model.end(), mirrored.begin(),
                       [](complex z) { return std::conj(z); });
        const float own = energy(a.data(), period) + 1e-12f,
                    unit = energy(model.data(), period) + 1e-12f;
        const complex along = dot(a.data(), model.data(), period) / unit;
        const complex overlap = dot(mirrored.data(), model.data(), period) / unit;
        const complex across =
            dot(a.data(), mirrored.data(), period) / unit - along * std::conj(overlap);
        const float image = std::norm(across) / (1.01f - std::norm(overlap));
        gain = std::sqrt(std::norm(along));
        match = std::norm(along) * unit / own;
        noise = (own - (std::norm(along) + image) * unit) / ((period - 3) * (1 + gain * gain));
    }
};

//! The short symbol as the channel of the long ones would carry it.
stretch expected_short_symbol(const complex* long_symbols, float cfo_rad_per_sample, float scale) {
    // Summing the long symbols' periods leaves every fourth subcarrier, as in a short symbol.
    static const auto long_to_short = [] {
        constexpr char signs[] = "+-+--+0--++++"; // Subcarriers -24, -20, ... 24 (17.3.3).
        std::array<complex, 2 * period> taps{};
        for (int n = 0; n < int(taps.size()); ++n)
            for (int k = -24; k <= 24; k += 4)
                taps[n] +=
                    std::polar(std::sqrt(13 / 3.0) / (8 * period), two_pi * k * n / fft_size) *
                    double(((signs[k / 4 + 6] == '+') - (signs[k / 4 + 6] == '-')) *
                           long_training_value(k));
        return taps;
    }();
    std::array<complex, 2 * fft_size> turn;
    fill_rotation(turn.data(), turn.size(), -cfo_rad_per_sample);
    const complex mean = std::reduce(long_symbols, long_symbols + turn.size()) / float(turn.size());
    stretch sum{}, out{};
    for (int first = 0; first < int(turn.size()); first += period)
        for (int n = 0; n < period; ++n)
            sum[n] += (long_symbols[first + n] - mean) * turn[first + n];
    constexpr int phase = long_window % period;
    for (int m = 0; m < period; ++m)
        for (int n = 0; n < period; ++n)
            out[n] += sum[(m + period - phase) % period] * long_to_short[n + period - m];
    for (int n = 0; n < period; ++n)
        out[n] *= std::conj(turn[n]);
    return centred(out.data(), scale);
}

} // namespace

preamble_check check_training_fields(const sample_view& samples, int64_t start,
                                     float cfo_rad_per_sample, float signal_power) {
    const complex* stored = samples.at(start + preamble_offset);
    const complex mean = measure_extent(stored, preamble_samples).mean;
    if (!std::isfinite(mean.real()) || !std::isfinite(mean.imag()))
        return {not_finite};
    const float scale = 1 / std::sqrt(signal_power);
    const auto at = [&](int offset) {
        return samples.holds(start + offset, period) ? centred(samples.at(start + offset), scale)
                                                     : stretch{};
    };

    std::array<likeness, short_offsets.size()> shorts;
    std::array<likeness, long_offsets.size()> longs;
    std::transform(short_offsets.begin(), short_offsets.end(), shorts.begin(),
                   [&](int offset) { return likeness(at(offset), at(offset + period)); });
    std::transform(long_offsets.begin(), long_offsets.end(), longs.begin(),
                   [&](int offset) { return likeness(at(offset), at(offset + fft_size)); });
    for (int i = 0; i < transient_periods; ++i)
        shorts[i].noise -= std::clamp(shorts[i].noise - shorts.back().noise, 0.0f, own_noise_share);
    float most_noise = 0;
    const auto mean_noise = [&](const auto& pairs) {
        float sum = 0;
        for (const likeness& pair : pairs) {
            sum += pair.noise;
            most_noise = std::max(most_noise, pair.noise);
        }
        return std::max(sum / pairs.size(), 0.0f);
    };
    const float long_noise = mean_noise(longs),
                least_noise = std::min(mean_noise(shorts), long_noise);

    // A gain must be off by 1.5 dB, and by far more than noise explains.
    const float tolerance = std::max(0.17f, 1.5f * std::sqrt(long_noise));
    const auto is_off = [&](const likeness& fit) { return std::abs(fit.gain - 1) > tolerance; };
    const auto is_stepped = [&](const likeness& fit) {
        return is_off(fit) && (1 - fit.match) < 0.05f + 4 * least_noise / (fit.gain * fit.gain);
    };
    const stretch model =
        expected_short_symbol(samples.at(start + long_window), cfo_rad_per_sample, scale);
    bool is_broken = shorts[0].noise > own_noise_share + 5 * least_noise;
    // The period before the stored ones only tells what happened to them.
    const likeness before(at(preamble_offset - period), model);
    bool has_step = is_broken && is_stepped(before);
    for (int offset = preamble_offset; offset + period < short_training_end; offset += period) {
        const likeness fit(at(offset), model);
        is_broken |= is_off(fit);
        has_step |= is_stepped(fit);
    }

    preamble_check check;
    // A recorder leaves zeros, or closes the gap, so that the burst before takes their place.
    if (is_broken && (before.gain < 0.1f || before.match < 0.4f))
        check.flaws = cut_start;
    else if (has_step || std::any_of(longs.begin(), longs.end(), is_stepped))
        check.flaws = gain_step;
    check.most_noise = (most_noise - own_noise_share) * signal_power;
    check.least_noise = least_noise * signal_power;
    return check;
}

} // namespace gr::rffi::phy
