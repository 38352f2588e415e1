// SPDX-License-Identifier: GPL-3.0-or-later
// Vectors from split spectra. Highway includes this once for each instruction set.
#if defined(RFFI_SPLIT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RFFI_SPLIT_INL_H
#undef RFFI_SPLIT_INL_H
#else
#define RFFI_SPLIT_INL_H
#endif

#include "known_symbol.h"

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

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

HWY_INLINE complexes scaled(const complexes& z, floats by) {
    return {z.re * by, z.im * by};
}

HWY_INLINE complexes conjugate(const complexes& z) {
    return {z.re, hn::Neg(z.im)};
}

//! sum + a b
HWY_INLINE complexes add_product(const complexes& sum, const complexes& a, const complexes& b) {
    return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
            hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, sum.im))};
}

HWY_INLINE float total(floats values) {
    return hn::GetLane(hn::SumOfLanes(d, values));
}

HWY_INLINE complex total(const complexes& z) {
    return {total(z.re), total(z.im)};
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
