// SPDX-License-Identifier: GPL-3.0-or-later
// Short complex signals with real and imaginary parts apart, so that loops over them vectorise.
#pragma once

#include <complex>
#include <cstring>

namespace planar {

using complex = std::complex<float>;

template <int length>
struct alignas(32) signal {
    float re[length];
    float im[length];

    complex operator[](int n) const { return {re[n], im[n]}; }
    void set(int n, complex value) {
        re[n] = value.real();
        im[n] = value.imag();
    }
};

//! The sum of conj(a[n]) b[n] over the `count` samples from `a_start` and from `b_start`.
template <int count, int a_length, int b_length>
complex correlate(const signal<a_length>& a, int a_start, const signal<b_length>& b, int b_start) {
    // Compilers may not reorder a sum of floats, so the partial sums are spelled out.
    constexpr int width = 8;
    static_assert(count % width == 0);
    using lanes = float __attribute__((vector_size(width * sizeof(float))));
    lanes re_re{}, im_im{}, re_im{}, im_re{};
    for (int n = 0; n < count; n += width) {
        lanes a_re, a_im, b_re, b_im;
        std::memcpy(&a_re, a.re + a_start + n, sizeof(lanes));
        std::memcpy(&a_im, a.im + a_start + n, sizeof(lanes));
        std::memcpy(&b_re, b.re + b_start + n, sizeof(lanes));
        std::memcpy(&b_im, b.im + b_start + n, sizeof(lanes));
        re_re += a_re * b_re;
        im_im += a_im * b_im;
        re_im += a_re * b_im;
        im_re += a_im * b_re;
    }
    const auto total = [](const lanes& x) {
        return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
    };
    return {total(re_re + im_im), total(re_im - im_re)};
}

//! The sum of conj(a[n]) b[n].
template <int length>
complex dot(const signal<length>& a, const signal<length>& b) {
    return correlate<length>(a, 0, b, 0);
}

template <int length>
float energy(const signal<length>& a) {
    return dot(a, a).real();
}

template <int length>
void add_scaled(signal<length>& sum, complex scale, const signal<length>& term) {
    for (int n = 0; n < length; ++n) {
        const float re = term.re[n], im = term.im[n];
        sum.re[n] += scale.real() * re - scale.imag() * im;
        sum.im[n] += scale.real() * im + scale.imag() * re;
    }
}

template <int length>
signal<length> operator*(const signal<length>& a, const signal<length>& b) {
    signal<length> product;
    for (int n = 0; n < length; ++n) {
        product.re[n] = a.re[n] * b.re[n] - a.im[n] * b.im[n];
        product.im[n] = a.re[n] * b.im[n] + a.im[n] * b.re[n];
    }
    return product;
}

//! The first `count` signals, weighted and added.
template <int length, typename weights>
signal<length> combine(const signal<length>* signals, const weights& weight, int count) {
    signal<length> sum{};
    for (int k = 0; k < count; ++k)
        add_scaled(sum, weight[k], signals[k]);
    return sum;
}

//! exp(-x) for an imaginary x of up to 50 rad, to 3e-5. std::polar would take longer than the fit.
template <int length>
signal<length> inverse_phasor(const signal<length>& x) {
    constexpr int halvings = 7;
    signal<length> result;
    for (int n = 0; n < length; ++n) {
        const float angle = -x.im[n] / (1 << halvings), square = angle * angle;
        result.re[n] = 1 - square / 2 * (1 - square * (1.f / 12) * (1 - square * (1.f / 30)));
        result.im[n] = angle * (1 - square * (1.f / 6) *
                                        (1 - square * (1.f / 20) * (1 - square * (1.f / 42))));
    }
    for (int i = 0; i < halvings; ++i)
        result = result * result;
    return result;
}

} // namespace planar
