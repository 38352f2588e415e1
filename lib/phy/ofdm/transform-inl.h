// SPDX-License-Identifier: GPL-3.0-or-later
// The FFT of one symbol, inlined so that its values never leave the vector registers: a frame takes
// hundreds, and FFTW more than twice as long for each. Highway includes this once for each
// instruction set.
#if defined(RFFI_TRANSFORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RFFI_TRANSFORM_INL_H
#undef RFFI_TRANSFORM_INL_H
#else
#define RFFI_TRANSFORM_INL_H
#endif

#include "symbol_kernels.h"

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

constexpr int symbol_vectors = fft_size / lanes;

//! 64 samples, or 64 bins.
struct vector_symbol {
    complexes vectors[symbol_vectors];

    HWY_INLINE const complexes& operator()(int first) const { return vectors[first / lanes]; }
};

HWY_INLINE void store(const vector_symbol& values, complex* to) {
#pragma GCC unroll 8
    for (int n = 0; n < fft_size; n += lanes)
        store(values(n), to + n);
}

constexpr int with_bits_reversed(int index, int count) {
    int reversed = 0;
#pragma GCC unroll 6
    for (int bit = 1; bit < count; bit *= 2)
        reversed = 2 * reversed + bool(index & bit);
    return reversed;
}

/*!
 * Radix 2, decimated in time, with one geometry for all stages (Pease): neighbours are combined,
 * sums fill the first half and differences the second. At first the neighbours are whole vectors,
 * and later lanes, so that no value has to change its vector beforehand.
 */
template <int stage>
HWY_INLINE vector_symbol finish_transform(const vector_symbol& in) {
    vector_symbol out;
#pragma GCC unroll 4
    for (int i = 0; i < symbol_vectors / 2; ++i) {
        complexes even = in.vectors[2 * i], odd = in.vectors[2 * i + 1];
#if HWY_TARGET != HWY_SCALAR
        if constexpr (1 << stage >= symbol_vectors) {
            const complexes low = even, high = odd;
            even = {hn::ConcatEven(d, high.re, low.re), hn::ConcatEven(d, high.im, low.im)};
            odd = {hn::ConcatOdd(d, high.re, low.re), hn::ConcatOdd(d, high.im, low.im)};
        }
#endif
        const complexes turn = {hn::Load(d, &twiddles.re[stage][i * lanes]),
                                hn::Load(d, &twiddles.im[stage][i * lanes])};
        const complexes turned = stage ? times(odd, turn) : odd;
        out.vectors[i] = plus(even, turned);
        out.vectors[i + symbol_vectors / 2] = minus(even, turned);
    }
    if constexpr (stage + 1 < fft_stages)
        return finish_transform<stage + 1>(out);
    else
        return out;
}

//! Forward and unnormalised. `values_at(n)` is the vector that starts with the n-th value.
template <typename Values>
HWY_INLINE vector_symbol transform(const Values& values_at) {
    static constexpr auto reversed = [] {
        std::array<int32_t, lanes> order{};
        for (int lane = 0; lane < lanes; ++lane)
            order[lane] = with_bits_reversed(lane, lanes);
        return order;
    }();
    const auto order = hn::SetTableIndices(d, reversed.data());
    vector_symbol in;
#pragma GCC unroll 8
    for (int i = 0; i < symbol_vectors; ++i) {
        const complexes z = values_at(i * lanes);
        in.vectors[with_bits_reversed(i, symbol_vectors)] = {hn::TableLookupLanes(z.re, order),
                                                             hn::TableLookupLanes(z.im, order)};
    }
    return finish_transform<0>(in);
}

//! Unnormalised. Exchanging the real and imaginary parts, before and after, turns it round.
template <typename Values>
HWY_INLINE vector_symbol inverse_transform(const Values& values_at) {
    vector_symbol out = transform([&](int n) HWY_ATTR {
        const complexes z = values_at(n);
        return complexes(z.im, z.re);
    });
#pragma GCC unroll 8
    for (complexes& z : out.vectors)
        z = {z.im, z.re};
    return out;
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
