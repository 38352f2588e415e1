// SPDX-License-Identifier: GPL-3.0-or-later
// Vectors from split spectra. Highway includes this once for each instruction set.
#if defined(RFFI_SPLIT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RFFI_SPLIT_INL_H
#undef RFFI_SPLIT_INL_H
#else
#define RFFI_SPLIT_INL_H
#endif

#include "known_symbol.h"

#include "phy/ofdm/transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

HWY_INLINE floats subcarriers(int bin) {
    return hn::Iota(d, bin < fft_size / 2 ? bin : bin - fft_size);
}

HWY_INLINE floats at(const per_subcarrier<float>& values, int bin) {
    return hn::Load(d, &values[bin]);
}

HWY_INLINE complexes at(const split_spectrum& values, int bin) {
    return {at(values.re, bin), at(values.im, bin)};
}

HWY_INLINE void put(floats value, per_subcarrier<float>& to, int bin) {
    hn::Store(value, d, &to[bin]);
}

HWY_INLINE void put(const complexes& z, split_spectrum& to, int bin) {
    put(z.re, to.re, bin);
    put(z.im, to.im, bin);
}

HWY_INLINE void put(const vector_symbol& bins, split_spectrum& to) {
#pragma GCC unroll 8
    for (int bin = 0; bin < fft_size; bin += lanes)
        put(bins(bin), to, bin);
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
