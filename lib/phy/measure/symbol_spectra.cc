// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_spectra.h"

#include "phy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/measure/symbol_spectra.cc"
#include <hwy/foreach_target.h>

#include "split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

//! Sets the burst's mean and RMS from the symbols that are sound, and removes the others.
bool keep_sound_symbols(const sample_view& samples, int64_t start, known_burst& burst) {
    complex sum;
    float power = 0;
    const auto is_unsound = [&](const known_symbol& symbol) HWY_ATTR {
        if (!samples.holds(start + symbol.offset - long_guard_samples, symbol_samples))
            return true;
        const complex* first = samples.at(start + symbol.offset - long_guard_samples);
        complexes sums = broadcast(0);
        for (int n = 0; n < symbol_samples; n += lanes)
            sums = plus(sums, load(first + n));
        const complex mean = total(sums) / float(symbol_samples);
        floats powers = hn::Zero(d);
        for (int n = 0; n < symbol_samples; n += lanes)
            powers += norm(minus(load(first + n), broadcast(mean)));
        const float own_power = total(powers) / symbol_samples;
        if (!std::isnormal(own_power))
            return true;
        sum += mean;
        power += own_power;
        return false;
    };
    auto& symbols = burst.symbols;
    const int training_offset = symbols.front().offset;
    symbols.erase(std::remove_if(symbols.begin(), symbols.end(), is_unsound), symbols.end());
    if (symbols.size() < 2 || symbols.front().offset != training_offset)
        return false;
    burst.mean = sum / float(symbols.size());
    burst.rms = std::sqrt(power / symbols.size());
    return true;
}

//! Opens the FFT windows where the guard intervals best repeat, and so hold least of other symbols.
int best_window_advance(const sample_view& samples, int64_t start, const known_burst& burst) {
    const complexes mean = broadcast(burst.mean);
    const complexes turn = broadcast(std::polar(1.0f, float(burst.cfo_rad_per_sample * fft_size)));
    HWY_ALIGN float mismatch[long_guard_samples] = {};
    for (const known_symbol& symbol : burst.symbols) {
        const complex* guard = samples.at(start + symbol.offset - long_guard_samples);
        for (int n = 0; n < long_guard_samples; n += lanes) {
            const complexes difference = minus(minus(load(guard + n + fft_size), mean),
                                               times(minus(load(guard + n), mean), turn));
            hn::Store(hn::Load(d, mismatch + n) + norm(difference), d, mismatch + n);
        }
    }
    // A window is as clean as the two samples either side of its opening.
    int best = long_guard_samples - 1;
    for (int n = best - 1; n > 0; --n)
        if (mismatch[n - 1] + mismatch[n] < mismatch[best - 1] + mismatch[best])
            best = n;
    return long_guard_samples - best;
}

//! Advances a waveform by half a sample.
const split_spectrum& half_sample_advance() {
    static const split_spectrum ramp = [] {
        split_spectrum values;
        for (int k = -fft_size / 2; k < fft_size / 2; ++k)
            values.set(k, complex(std::polar(1.0, two_pi * k / (2 * fft_size))));
        return values;
    }();
    return ramp;
}

HWY_INLINE vector_symbol spectrum_of_cube(const vector_symbol& x) {
    return transform([&](int n) HWY_ATTR {
        return scaled(x(n), (norm(x(n)) - hn::Set(d, 2)) * hn::Set(d, 0.5f / fft_size));
    });
}

void distort(known_symbol& symbol) {
    for (int bin = 1; bin < fft_size; ++bin) {
        symbol.mirrored.re[bin] = symbol.sent.re[fft_size - bin];
        symbol.mirrored.im[bin] = -symbol.sent.im[fft_size - bin];
    }
    symbol.mirrored.set(0, 1);

    // Also midway between the samples, so that the cube's skirts do not fold into the channel.
    const split_spectrum& advance = half_sample_advance();
    const vector_symbol on_samples =
        inverse_transform([&](int bin) HWY_ATTR { return at(symbol.sent, bin); });
    const vector_symbol midway = inverse_transform(
        [&](int bin) HWY_ATTR { return times(at(symbol.sent, bin), at(advance, bin)); });
    store(on_samples, symbol.waveform.data());
    const vector_symbol even = spectrum_of_cube(on_samples), odd = spectrum_of_cube(midway);
#pragma GCC unroll 8
    for (int bin = 0; bin < fft_size; bin += lanes)
        put(add_correlation(even(bin), odd(bin), at(advance, bin)), symbol.cubed, bin);
}

bool fill_each_spectrum(const sample_view& samples, int64_t start, known_burst& burst) {
    if (!keep_sound_symbols(samples, start, burst))
        return false;
    burst.window_advance = best_window_advance(samples, start, burst);

    spectrum& rotation = burst.derotation;
    fill_rotation(rotation.data(), fft_size, -burst.cfo_rad_per_sample);
    split_spectrum turns;
    for (int n = 0; n < fft_size; n += lanes)
        put(scaled(load(&rotation[n]), hn::Set(d, 1.0f / fft_size)), turns, n);
    put(transform([&](int n) HWY_ATTR { return at(turns, n); }), burst.constant);

    const complexes mean = broadcast(burst.mean);
    const floats scale = hn::Set(d, 1 / burst.rms);
    for (known_symbol& symbol : burst.symbols) {
        const complex* window = samples.at(start + symbol.offset - burst.window_advance);
        const auto y = [&](int n) HWY_ATTR { return scaled(minus(load(window + n), mean), scale); };
        put(transform([&](int n) HWY_ATTR { return times(y(n), at(turns, n)); }), symbol.received);
        put(transform([&](int n) HWY_ATTR { return times(conjugate(y(n)), at(turns, n)); }),
            symbol.received_conjugate);
        distort(symbol);
    }
    return true;
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(fill_each_spectrum);

bool fill_spectra(const sample_view& samples, int64_t start, known_burst& burst) {
    return HWY_DYNAMIC_DISPATCH(fill_each_spectrum)(samples, start, burst);
}

} // namespace gr::rffi::phy
#endif
