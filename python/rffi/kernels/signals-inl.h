// SPDX-License-Identifier: GPL-3.0-or-later
// Arithmetic on the preamble fit's signals. Highway includes this once for each instruction set.
#if defined(RFFI_SIGNALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RFFI_SIGNALS_INL_H
#undef RFFI_SIGNALS_INL_H
#else
#define RFFI_SIGNALS_INL_H
#endif

#include "preamble_fit.h"

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace preamble_fit::HWY_NAMESPACE {

using namespace gr::rffi::phy::HWY_NAMESPACE;

template <int length>
HWY_INLINE floats at(const real_signal<length>& from, int n) {
    return hn::LoadU(d, from.values + n);
}

template <int length>
HWY_INLINE complexes at(const signal<length>& from, int n) {
    return {at(from.re, n), at(from.im, n)};
}

template <int length>
HWY_INLINE void put(const complexes& z, signal<length>& to, int n) {
    hn::Store(z.re, d, to.re.values + n);
    hn::Store(z.im, d, to.im.values + n);
}

//! The sum of conj(a[n]) b[n] over the `count` samples from `a_start` and from `b_start`.
template <int count, typename first, typename second>
HWY_INLINE complex correlate(const first& a, int a_start, const second& b, int b_start) {
    complexes sum = broadcast(0);
    for (int n = 0; n < count; n += lanes)
        sum = add_correlation(sum, at(b, b_start + n), at(a, a_start + n));
    return total(sum);
}

template <int length>
HWY_INLINE complex dot(const signal<length>& a, const signal<length>& b) {
    return correlate<length>(a, 0, b, 0);
}

template <int length>
HWY_INLINE float energy(const signal<length>& a) {
    return dot(a, a).real();
}

//! The first `count` signals, weighted and added.
template <int length, typename weights>
HWY_INLINE void combine(const signal<length>* signals, const weights& weight, int count,
                        signal<length>& result) {
    complexes sums[length / lanes];
    for (complexes& sum : sums)
        sum = broadcast(0);
    for (int k = 0; k < count; ++k)
        for (int i = 0; i < length / lanes; ++i)
            sums[i] = add_product(sums[i], broadcast(weight[k]), at(signals[k], i * lanes));
    for (int i = 0; i < length / lanes; ++i)
        put(sums[i], result, i * lanes);
}

//! Adds up the repeats of each symbol, under an envelope. The long field has two and a half.
HWY_INLINE symbols fold(const window& samples, const real_signal<window_samples>& envelope) {
    symbols sums;
    for (int place = 0; place < symbol_samples; place += lanes) {
        const bool is_short = place < short_period;
        const int end = is_short ? short_field_samples : window_samples;
        complexes sum = broadcast(0);
        for (int n = is_short ? place : short_field_samples + place - short_period; n < end;
             n += is_short ? short_period : long_period)
            sum = plus(sum, scaled(at(samples, n), at(envelope, n)));
        put(sum, sums, place);
    }
    return sums;
}

HWY_INLINE void keep_first(int count, modes& weights) {
    for (int n = 0; n < padded_modes; n += lanes) {
        const auto kept = hn::Iota(d, n) < hn::Set(d, count);
        const complexes z = at(weights, n);
        put({hn::IfThenElseZero(kept, z.re), hn::IfThenElseZero(kept, z.im)}, weights, n);
    }
}

} // namespace preamble_fit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
