// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_model.h"

#include "phy/cholesky.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/measure/symbol_model.cc"
#include <hwy/foreach_target.h>

#include "split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

using products = spectrum_products;

//! value + slope k, with k at 1 on the legacy band's edge.
HWY_INLINE complexes across_band(complex value, complex slope, int bin) {
    return plus(broadcast(value), scaled(broadcast(slope / float(legacy_edge)), subcarriers(bin)));
}

//! The terms, as the factors of the spectra on each subcarrier.
struct mixture {
    split_spectrum image_or_leak, receiver_image;
    complex compression, receiver_dc;

    explicit mixture(const per_term<complex>& terms)
        : compression(terms[term::compression]), receiver_dc(terms[term::receiver_dc]) {
        const complexes leak = broadcast(terms[term::leak]);
        for (int bin = 0; bin < fft_size; bin += lanes) {
            const complexes image = across_band(terms[term::image], terms[term::image_slope], bin);
            const auto is_dc = subcarriers(bin) == hn::Zero(d);
            put({hn::IfThenElse(is_dc, leak.re, image.re),
                 hn::IfThenElse(is_dc, leak.im, image.im)},
                image_or_leak, bin);
            put(across_band(terms[term::receiver_image], terms[term::receiver_image_slope], bin),
                receiver_image, bin);
        }
    }

    HWY_INLINE complexes transmitted(const complexes& sent, const split_spectrum& mirrored,
                                     const split_spectrum& cubed, int bin) const {
        return add_product(add_product(sent, at(image_or_leak, bin), at(mirrored, bin)),
                           broadcast(compression), at(cubed, bin));
    }

    HWY_INLINE complexes arrived(const split_spectrum& received, const split_spectrum& conjugated,
                                 const split_spectrum& constant, int bin) const {
        return minus(at(received, bin),
                     add_product(times(at(receiver_image, bin), at(conjugated, bin)),
                                 broadcast(receiver_dc), at(constant, bin)));
    }
};

//! exp(j angle), to 0.001 up to 3 rad: a short series for a quarter of the angle, squared twice.
HWY_INLINE complexes turn_by(floats angle) {
    const auto constant = [](float value) HWY_ATTR { return hn::Set(d, value); };
    const floats x = angle * constant(0.25f), x2 = x * x, one = constant(1);
    const complexes quarter = {
        hn::MulAdd(hn::MulAdd(x2, constant(1 / 24.0f), constant(-1 / 2.0f)), x2, one),
        hn::MulAdd(hn::MulAdd(x2, constant(1 / 120.0f), constant(-1 / 6.0f)), x2, one) * x};
    const complexes half = times(quarter, quarter);
    return times(half, half);
}

void undo_gains_and_clock(known_burst& burst) {
    const float ramp_rad_per_sample = burst.clock_error * float(two_pi / fft_size);
    for (known_symbol& symbol : burst.symbols) {
        const complexes factor = broadcast(std::conj(symbol.gain) / std::norm(symbol.gain));
        const floats ramp_rad = hn::Set(d, -ramp_rad_per_sample * burst.elapsed_samples(symbol));
        for (int bin = 0; bin < fft_size; bin += lanes)
            put(times(factor, turn_by(subcarriers(bin) * ramp_rad)), symbol.undo, bin);
    }
}

void sum_products(const known_burst& burst, products& out) {
    constexpr int count = products::count;
    for (int bin = 0; bin < fft_size; bin += lanes) {
        floats sent_power = hn::Set(d, 1e-20f);
        complexes along[count], across[count - 1][count];
        for (int j = 0; j < count; ++j) {
            along[j] = broadcast(0);
            for (int i = 0; i < count - 1; ++i)
                across[i][j] = broadcast(0);
        }
        for (const known_symbol& symbol : burst.symbols) {
            const floats weight = hn::Set(d, symbol.weight);
            const complexes undo = at(symbol.undo, bin), sent = at(symbol.sent, bin);
            const complexes spectra[count] = {at(symbol.mirrored, bin), at(symbol.cubed, bin),
                                              times(undo, at(symbol.received_conjugate, bin)),
                                              times(undo, at(burst.constant, bin)),
                                              times(undo, at(symbol.received, bin))};
            sent_power = hn::MulAdd(weight, norm(sent), sent_power);
#pragma GCC unroll 5
            for (int j = 0; j < count; ++j) {
                const complexes weighted = scaled(spectra[j], weight);
                along[j] = add_correlation(along[j], weighted, sent);
#pragma GCC unroll 4
                for (int i = 0; i <= std::min(j, count - 2); ++i)
                    across[i][j] = add_correlation(across[i][j], weighted, spectra[i]);
            }
        }
        put(sent_power, out.sent_power, bin);
        for (int j = 0; j < count; ++j) {
            const complexes multiple = scaled(along[j], hn::Set(d, 1) / sent_power);
            put(multiple, out.along_sent[j], bin);
            for (int i = 0; i <= std::min(j, count - 2); ++i)
                put(minus(across[i][j], times(multiple, conjugate(along[i]))), out.across[i][j],
                    bin);
        }
    }
}

void update_channel(const products& sums, const split_spectrum& dc_taps, symbol_model& model) {
    complexes at_dc = broadcast(0);
    const mixture mix(model.terms);
    const auto& along = sums.along_sent;
    for (int bin = 0; bin < fft_size; bin += lanes) {
        const complexes received =
            mix.arrived(along[products::received], along[products::received_conjugate],
                        along[products::constant], bin);
        const complexes sent =
            mix.transmitted(broadcast(1), along[products::mirrored], along[products::cubed], bin);
        const complexes channel =
            scaled(times(received, conjugate(sent)), hn::Set(d, 1) / norm(sent));
        put(channel, model.channel, bin);
        at_dc = add_product(at_dc, channel, at(dc_taps, bin));
    }
    model.channel.set(0, total(at_dc));
}

void equations_for_terms(const products& sums, const symbol_model& model, normal_equations& out) {
    // Each term's shape is one of the spectra, times a factor that all symbols share.
    constexpr per_term<int> spectrum_of = {
        products::mirrored, products::mirrored,           products::mirrored,
        products::cubed,    products::received_conjugate, products::received_conjugate,
        products::constant};
    per_term<split_spectrum> factors;
    for (int bin = 0; bin < fft_size; bin += lanes) {
        const complexes channel = at(model.channel, bin);
        const floats k = subcarriers(bin) * hn::Set(d, 1.0f / legacy_edge);
        const floats at_dc = hn::IfThenElseZero(k == hn::Zero(d), hn::Set(d, 1));
        put(minus(channel, scaled(channel, at_dc)), factors[term::image], bin);
        put(scaled(channel, k), factors[term::image_slope], bin);
        put(scaled(channel, at_dc), factors[term::leak], bin);
        put(channel, factors[term::compression], bin);
        put(broadcast(1), factors[term::receiver_image], bin);
        put({k, hn::Zero(d)}, factors[term::receiver_image_slope], bin);
        put(broadcast(1), factors[term::receiver_dc], bin);
    }
#pragma GCC unroll 7
    for (int i = 0; i < term::count; ++i) {
        const auto& across = sums.across[spectrum_of[i]];
        complexes right = broadcast(0), row[term::count];
        for (complexes& sum : row)
            sum = broadcast(0);
        for (int bin = 0; bin < fft_size; bin += lanes) {
            const complexes weighted = scaled(at(factors[i], bin), at(model.weights, bin));
            right = add_correlation(right, at(across[products::received], bin), weighted);
            for (int j = i; j < term::count; ++j)
                row[j] = add_correlation(
                    row[j], times(at(across[spectrum_of[j]], bin), at(factors[j], bin)), weighted);
        }
        out.right[i] = total(right);
        for (int j = i; j < term::count; ++j)
            out.matrix[i][j] = total(row[j]);
    }
}

HWY_INLINE symbol_misfit compare(const known_symbol& symbol, const split_spectrum& constant,
                                 const symbol_model& model, const mixture& mix,
                                 subcarrier_misfit& sums) {
    split_spectrum expected, found;
    floats power = hn::Zero(d), first_moment = power, second_moment = power;
    complexes match = broadcast(0), match_moment = match;
#pragma GCC unroll 4
    for (int bin = 0; bin < fft_size; bin += lanes) {
        const complexes m =
            times(at(model.channel, bin),
                  mix.transmitted(at(symbol.sent, bin), symbol.mirrored, symbol.cubed, bin));
        const complexes z =
            times(at(symbol.undo, bin),
                  mix.arrived(symbol.received, symbol.received_conjugate, constant, bin));
        put(m, expected, bin);
        put(z, found, bin);
        const floats k = subcarriers(bin), own_power = norm(m) * at(model.weights, bin);
        const complexes own_match = scaled(times(z, conjugate(m)), at(model.weights, bin));
        power += own_power;
        first_moment += own_power * k;
        second_moment += own_power * k * k;
        match = plus(match, own_match);
        match_moment = plus(match_moment, scaled(own_match, k));
    }
    symbol_misfit out;
    out.model_power = total(power);
    out.gain = total(match) / out.model_power;
    out.centre_subcarrier = total(first_moment) / out.model_power;
    out.spread_power =
        total(second_moment) - out.centre_subcarrier * out.centre_subcarrier * out.model_power;
    const complex inverse_gain = std::conj(out.gain) / std::norm(out.gain);
    out.ramp_rad = (total(match_moment) * inverse_gain).imag() / out.spread_power;

    floats residual_power = hn::Zero(d);
    const floats weight = hn::Set(d, symbol.weight);
#pragma GCC unroll 4
    for (int bin = 0; bin < fft_size; bin += lanes) {
        const complexes residual =
            minus(times(at(found, bin), broadcast(inverse_gain)), at(expected, bin));
        residual_power = hn::MulAdd(norm(residual), at(model.weights, bin), residual_power);
        put(hn::MulAdd(norm(residual), weight, at(sums.power, bin)), sums.power, bin);
        put(add_correlation(at(sums.along_mirrored, bin), scaled(residual, weight),
                            at(symbol.mirrored, bin)),
            sums.along_mirrored, bin);
    }
    out.residual_power = total(residual_power);
    return out;
}

void compare_all(const known_burst& burst, const symbol_model& model, subcarrier_misfit& sums,
                 symbol_misfit* misfits) {
    const mixture mix(model.terms);
    sums = {};
    for (const known_symbol& symbol : burst.symbols)
        *misfits++ = compare(symbol, burst.constant, model, mix, sums);
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {
namespace {

//! Foretell the channel at DC from the subcarriers either side, for any delays within a guard.
split_spectrum design_dc_taps() {
    constexpr int reach = 10;
    constexpr double delay_span = long_guard_samples + 6, noise_share = 1e-3;
    const auto subcarrier = [](int tap) { return tap < reach ? tap - reach : tap - reach + 1; };
    const auto correlation = [](int distance) {
        const double x = two_pi / 2 * distance * delay_span / fft_size;
        const double turn_rad = -two_pi * distance * (long_guard_samples / 2) / fft_size;
        return (distance ? std::sin(x) / x : 1) * std::polar(1.0, turn_rad);
    };
    cholesky<2 * reach>::matrix between_taps;
    cholesky<2 * reach>::vector with_dc;
    for (int i = 0; i < 2 * reach; ++i) {
        with_dc[i] = correlation(-subcarrier(i));
        for (int j = i; j < 2 * reach; ++j)
            between_taps[i][j] = correlation(subcarrier(j) - subcarrier(i));
        between_taps[i][i] += noise_share;
    }
    const auto taps = cholesky<2 * reach>(between_taps).solve(with_dc);
    split_spectrum out{};
    for (int i = 0; i < 2 * reach; ++i)
        out.set(subcarrier(i), complex(taps[i]));
    return out;
}

} // namespace

HWY_EXPORT(undo_gains_and_clock);
HWY_EXPORT(sum_products);
HWY_EXPORT(update_channel);
HWY_EXPORT(equations_for_terms);
HWY_EXPORT(compare_all);

void undo_gains_and_clock(known_burst& burst) {
    HWY_DYNAMIC_DISPATCH(undo_gains_and_clock)(burst);
}

void sum_products(const known_burst& burst, spectrum_products& out) {
    HWY_DYNAMIC_DISPATCH(sum_products)(burst, out);
}

void update_channel(const spectrum_products& products, symbol_model& model) {
    static const split_spectrum dc_taps = design_dc_taps();
    HWY_DYNAMIC_DISPATCH(update_channel)(products, dc_taps, model);
}

normal_equations equations_for_terms(const spectrum_products& products, const symbol_model& model) {
    normal_equations equations;
    HWY_DYNAMIC_DISPATCH(equations_for_terms)(products, model, equations);
    return equations;
}

void compare(const known_burst& burst, const symbol_model& model, subcarrier_misfit& sums,
             symbol_misfit* misfits) {
    HWY_DYNAMIC_DISPATCH(compare_all)(burst, model, sums, misfits);
}

} // namespace gr::rffi::phy
#endif
