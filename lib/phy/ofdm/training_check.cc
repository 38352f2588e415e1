// SPDX-License-Identifier: GPL-3.0-or-later
#include "training_check.h"

#include "symbol_kernels.h"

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

//! How a stretch resembles a model of it. Each loses its mean, which takes DC out and still
//! repeats.
struct likeness {
    float gain;  //!< Its amplitude over the model's,
    float match; //!< and the share of its energy that the model explains.
    float noise; //!< In each of the two, beyond a gain, a phase and the receiver's image.

    likeness() = default;
    //! `scale` brings the signal to a power of 1.
    likeness(const complex* samples, const complex* model, float scale) {
        const period_moments sums = compare_periods(samples, model, scale);
        const float own = sums.a_energy + 1e-12f, unit = sums.b_energy + 1e-12f;
        const complex along = sums.a_conj_b / unit, overlap = std::conj(sums.b_b) / unit;
        const complex across = sums.a_b / unit - along * std::conj(overlap);
        const float image = std::norm(across) / (1.01f - std::norm(overlap));
        gain = std::sqrt(std::norm(along));
        match = std::norm(along) * unit / own;
        noise = (own - (std::norm(along) + image) * unit) / ((period - 3) * (1 + gain * gain));
    }
};

//! The short symbol as the channel of the long ones would carry it.
stretch expected_short_symbol(const complex* long_symbols, float cfo_rad_per_sample) {
    // Summing a long symbol's periods leaves every fourth subcarrier, as in a short symbol.
    static const auto long_to_short = [] {
        constexpr char signs[] = "+-+--+0--++++";         // Subcarriers -24, -20, ... 24 (17.3.3).
        std::array<per_subcarrier<float>, period> rows{}; // Real parts, then imaginary ones.
        for (int k = -24; k <= 24; k += 4) {
            const int sign = (signs[k / 4 + 6] == '+') - (signs[k / 4 + 6] == '-');
            const double size = sign * long_training_value(k) * std::sqrt(13 / 3.0) / (8 * period);
            for (int m = 0; m < period; ++m)
                for (int n = 0; n < period; ++n) {
                    const double angle_rad = two_pi * k * (n - m - long_window) / fft_size;
                    rows[m][n] += size * std::cos(angle_rad);
                    rows[m][period + n] += size * std::sin(angle_rad);
                }
        }
        return rows;
    }();
    complex turn[2 * fft_size];
    fill_rotation(turn, 2 * fft_size, -cfo_rad_per_sample);
    const complex dc = mean(long_symbols, 2 * fft_size);
    stretch sum{}, out;
    spectrum parts;
    for (const int symbol : {0, fft_size}) {
        derotate(long_symbols + symbol, dc, turn + symbol, parts.data());
        for (int first = 0; first < fft_size; first += period)
            for (int n = 0; n < period; ++n)
                sum[n] += parts[first + n];
    }
    combine_rows(sum.data(), long_to_short.data(), period, parts);
    for (int n = 0; n < period; ++n)
        out[n] = (parts[n] + complex(0, 1) * parts[period + n]) * std::conj(turn[n]);
    return out;
}

} // namespace

preamble_check check_training_fields(const sample_view& samples, int64_t start,
                                     float cfo_rad_per_sample, float signal_power) {
    if (!is_finite(mean(samples.at(start + preamble_offset), preamble_samples)))
        return {not_finite};
    const float scale = 1 / std::sqrt(signal_power);
    const auto at = [&](int offset) { return samples.at(start + offset); };

    std::array<likeness, short_offsets.size()> shorts;
    std::array<likeness, long_offsets.size()> longs;
    std::transform(short_offsets.begin(), short_offsets.end(), shorts.begin(),
                   [&](int offset) { return likeness(at(offset), at(offset + period), scale); });
    std::transform(long_offsets.begin(), long_offsets.end(), longs.begin(),
                   [&](int offset) { return likeness(at(offset), at(offset + fft_size), scale); });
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
    const stretch model = expected_short_symbol(at(long_window), cfo_rad_per_sample);
    const auto fit_at = [&](int offset) {
        return samples.holds(start + offset, period) ? likeness(at(offset), model.data(), scale)
                                                     : likeness{};
    };

    preamble_check check;
    if (shorts[0].noise > own_noise_share + 5 * least_noise || is_off(fit_at(preamble_offset))) {
        // The period before the stored ones only tells what happened to them. A recorder leaves
        // zeros, or closes the gap, so that the burst before takes their place.
        const likeness before = fit_at(preamble_offset - period);
        if (before.gain < 0.1f || before.match < 0.4f)
            check.flaws = cut_start;
        else if (is_stepped(before) || is_stepped(fit_at(preamble_offset)))
            check.flaws = gain_step;
    }
    if (!check.flaws && (std::any_of(shorts.begin(), shorts.end(), is_stepped) ||
                         std::any_of(longs.begin(), longs.end(), is_stepped)))
        check.flaws = gain_step;
    check.most_noise = (most_noise - own_noise_share) * signal_power;
    check.least_noise = least_noise * signal_power;
    return check;
}

} // namespace gr::rffi::phy
