// SPDX-License-Identifier: GPL-3.0-or-later
// Near an edge, received = channel * (later + w (earlier - later)), where both symbols go on
// cyclically and w falls from 1 to 0. Least squares finds w, one tap for each sample.
#include "symbol_edges.h"

#include "phy/cholesky.h"

#include "phy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/measure/symbol_edges.cc"
#include <hwy/foreach_target.h>

#include "split-inl.h"

#ifndef RFFI_SYMBOL_EDGES_ONCE
#define RFFI_SYMBOL_EDGES_ONCE
namespace gr::rffi::phy {
namespace {

// An edge is looked at in a block of one FFT's length, in which the taps have these places.
constexpr int tap_count = 16, first_tap = 20, ideal_edge = 24;

template <typename Shape>
constexpr per_subcarrier<float> smooth_taper(Shape rise) {
    per_subcarrier<float> values{};
    for (int i = 0; i < fft_size; ++i) {
        const float x = std::clamp<float>(rise(i), 0, 1);
        values[i] = x * x * (3 - 2 * x);
    }
    return values;
}

//! Hides the block's ends, where a cyclic convolution differs from the channel's.
constexpr auto time_taper = smooth_taper([](int n) { return std::min(n - 14, 58 - n) / 6.0f; });
//! An edge also fills the subcarriers beyond the band, on which the channel is unknown.
constexpr auto band_taper =
    smooth_taper([](int bin) { return (legacy_edge - std::min(bin, fft_size - bin)) / 8.0f; });

using per_tap = std::array<float, tap_count>;

//! The residual's power is power - 2 right' w + w' matrix w.
struct edge_sums {
    alignas(64) std::array<per_tap, tap_count> matrix;
    alignas(64) per_tap right;
    float power;
    float signal_power; //!< Within `band_taper`.
    int count;
};

} // namespace
} // namespace gr::rffi::phy
#endif

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

void sum_edges(const sample_view& samples, int64_t start, const known_burst& burst,
               const split_spectrum& channel, edge_sums& sums) {
    spectrum by_lag;
    store(transform([&](int bin) HWY_ATTR {
              return complexes(norm(at(channel, bin)) * at(band_taper, bin), hn::Zero(d));
          }),
          by_lag.data());
    std::array<complex, 2 * tap_count> correlation; // Of the channel, from lag -tap_count on.
    std::copy_n(by_lag.end() - tap_count, tap_count, correlation.begin());
    std::copy_n(by_lag.begin(), tap_count, correlation.begin() + tap_count);
    sums.signal_power = by_lag[0].real() / (2 * burst.edge_subcarrier);

    const floats per_sample = hn::Set(d, 1.0f / fft_size);
    const auto& symbols = burst.symbols;
    const int wanted = std::clamp<int>(symbols.size() / 5, 3, 8); // More where the SNR is low.
    for (size_t i = 1; i < symbols.size() && sums.count < wanted; ++i) {
        const known_symbol &earlier = symbols[i - 1], &later = symbols[i];
        const int guard = later.offset - earlier.offset - fft_size;
        if (guard == 0 || guard > long_guard_samples || std::min(earlier.weight, later.weight) < 1)
            continue;
        ++sums.count;
        std::array<complex, tap_count> jump;
        spectrum input;
        const auto sent = [](const known_symbol& symbol, int n) {
            return symbol.waveform[(n - ideal_edge) & (fft_size - 1)];
        };
        for (int n = 0; n < first_tap; ++n)
            input[n] = sent(earlier, n);
        for (int n = first_tap; n < fft_size; ++n)
            input[n] = sent(later, n - guard);
        for (int tap = 0; tap < tap_count; ++tap)
            jump[tap] = (sent(earlier, first_tap + tap) - input[first_tap + tap]) / float(fft_size);

        const vector_symbol ideal = transform([&](int n) HWY_ATTR { return load(&input[n]); });
        const floats to_received = hn::Set(d, 1 / (std::norm(later.undo(0)) * fft_size));
        const vector_symbol expected = inverse_transform([&](int bin) HWY_ATTR {
            return scaled(
                times(conjugate(at(later.undo, bin)), times(ideal(bin), at(channel, bin))),
                to_received);
        });

        const int lead = guard + ideal_edge; // Of the block over the later symbol's window.
        const complex* block = samples.at(start + later.offset - burst.window_advance - lead);
        const complexes scale =
            broadcast(std::polar(1 / burst.rms, float(burst.cfo_rad_per_sample * lead)));
        const vector_symbol unexplained = transform([&](int n) HWY_ATTR {
            const complexes found = times(minus(load(block + n), broadcast(burst.mean)),
                                          times(load(&burst.derotation[n]), scale));
            return scaled(minus(found, expected(n)), at(time_taper, n) * per_sample);
        });

        floats power = hn::Zero(d);
        const vector_symbol matched = transform([&](int bin) HWY_ATTR {
            const complexes residual = times(unexplained(bin), at(later.undo, bin));
            power = hn::MulAdd(norm(residual), at(band_taper, bin), power);
            return scaled(times(conjugate(residual), at(channel, bin)), at(band_taper, bin));
        });
        sums.power += total(power);

        store(matched, input.data());
        const auto add_real = [](const complexes& z, float* sum)
                                  HWY_ATTR { hn::Store(hn::Load(d, sum) + z.re, d, sum); };
        for (int tap = 0; tap < tap_count; tap += lanes) {
            const complexes jumps = load(&jump[tap]);
            add_real(times(jumps, load(&input[first_tap + tap])), &sums.right[tap]);
            for (int row = 0; row < tap_count; ++row)
                add_real(times(times(jumps, broadcast(std::conj(jump[row]))),
                               load(&correlation[tap_count + tap - row])),
                         &sums.matrix[row][tap]);
        }
    }
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {
namespace {

HWY_EXPORT(sum_edges);

//! A window is a step, and so many taps around it that are free.
constexpr int free_taps = 4;

//! Where a sudden step fits best, with `right` and `power` of what it leaves.
struct best_step {
    int tap = 0;
    per_tap right;
    float power = INFINITY;

    explicit best_step(const edge_sums& sums) {
        per_tap rest = sums.right;
        float rest_power = sums.power;
        for (int step = 0; step <= tap_count - free_taps / 2; ++step) {
            if (step >= free_taps / 2 && !(rest_power >= power)) {
                tap = step;
                right = rest;
                power = rest_power;
            }
            rest_power += sums.matrix[step][step] - 2 * rest[step];
            for (int i = 0; i < tap_count; ++i)
                rest[i] -= sums.matrix[step][i];
        }
    }
};

constexpr float sum_of(const per_subcarrier<float>& taper, int power) {
    float sum = 0;
    for (const float value : taper)
        sum += power == 2 ? value * value : value;
    return sum;
}

} // namespace

symbol_edges measure_edges(const sample_view& samples, int64_t start, const known_burst& burst,
                           const fit_result& fit) {
    edge_sums sums{};
    HWY_DYNAMIC_DISPATCH(sum_edges)(samples, start, burst, fit.channel, sums);
    if (sums.count == 0 || !std::isfinite(sums.power))
        return {};

    // The radios' distortions are left in, and count as noise, as does the channel's error.
    constexpr float bins = sum_of(band_taper, 1);
    constexpr float values_per_edge = bins * sum_of(time_taper, 2) / fft_size;
    const float noise_power = fit.noise_power * (1 + 1.0f / burst.symbols.size()) +
                              fit.distortion() * sums.signal_power / bins;

    const best_step step(sums);
    const int first = step.tap - free_taps / 2;
    cholesky<free_taps>::matrix matrix;
    cholesky<free_taps>::vector right, ones;
    for (int i = 0; i < free_taps; ++i) {
        std::copy_n(&sums.matrix[first + i][first], free_taps, matrix[i].begin());
        matrix[i][i] += 2 * noise_power; // Each lies within about a half of the step.
        right[i] = step.right[first + i];
        ones[i] = 1;
    }
    const cholesky<free_taps> information(matrix);
    const auto fade = information.solve(right), spread = information.solve(ones);
    float delay = first_tap + step.tap - ideal_edge, variance = 0, power = step.power;
    for (int i = 0; i < free_taps; ++i) {
        delay += fade[i].real();
        variance += spread[i].real() * noise_power / 2;
        power -= (fade[i] * right[i]).real();
    }

    const float to_samples = fft_size / (sums.signal_power * sums.count);
    const float values = values_per_edge * sums.count - free_taps / 2;
    return {{delay, std::sqrt(variance)},
            {(power - noise_power * values) * to_samples,
             noise_power * std::sqrt(2 * values) * to_samples}};
}

} // namespace gr::rffi::phy
#endif
