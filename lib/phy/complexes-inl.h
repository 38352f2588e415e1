// SPDX-License-Identifier: GPL-3.0-or-later
// Vectors of complex numbers. Highway includes this once for each instruction set.
#if defined(RFFI_COMPLEXES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RFFI_COMPLEXES_INL_H
#undef RFFI_COMPLEXES_INL_H
#else
#define RFFI_COMPLEXES_INL_H
#endif

#include "sample_view.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> d;
constexpr int lanes = hn::MaxLanes(d);
using floats = hn::Vec<decltype(d)>;

struct complexes {
    floats re, im;

    // On Arm, GCC would compile an implicit constructor for the wrong instruction set.
    complexes() {}
    complexes(floats real, floats imaginary) : re(real), im(imaginary) {}
};

HWY_INLINE complexes load(const complex* from) {
    complexes z;
    hn::LoadInterleaved2(d, reinterpret_cast<const float*>(from), z.re, z.im);
    return z;
}

HWY_INLINE void store(const complexes& z, complex* to) {
    hn::StoreInterleaved2(z.re, z.im, d, reinterpret_cast<float*>(to));
}

HWY_INLINE complexes broadcast(complex z) {
    return {hn::Set(d, z.real()), hn::Set(d, z.imag())};
}

HWY_INLINE complexes plus(const complexes& a, const complexes& b) {
    return {a.re + b.re, a.im + b.im};
}

HWY_INLINE complexes minus(const complexes& a, const complexes& b) {
    return {a.re - b.re, a.im - b.im};
}

HWY_INLINE complexes times(const complexes& a, const complexes& b) {
    return {hn::NegMulAdd(a.im, b.im, a.re * b.re), hn::MulAdd(a.im, b.re, a.re * b.im)};
}

//! sum + a conj(b)
HWY_INLINE complexes add_correlation(const complexes& sum, const complexes& a, const complexes& b) {
    return {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
            hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im))};
}

HWY_INLINE floats norm(const complexes& z) {
    return hn::MulAdd(z.re, z.re, z.im * z.im);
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

//! Sums neighbouring lanes: those of `a` into the lower half, those of `b` into the upper.
HWY_INLINE floats fold(floats a, floats b) {
#if HWY_TARGET == HWY_SCALAR
    return a + b;
#else
    return hn::ConcatEven(d, b, a) + hn::ConcatOdd(d, b, a);
#endif
}

HWY_INLINE complexes fold(const complexes& a, const complexes& b) {
    return {fold(a.re, b.re), fold(a.im, b.im)};
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
