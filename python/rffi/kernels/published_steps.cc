// SPDX-License-Identifier: GPL-3.0-or-later
// The steps of rffi.features.published that go over every sample, which a capture takes for every
// row. Equation numbers are those of the SMoRFFI paper.
#include <pybind11/pybind11.h>

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "published_steps.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#ifndef RFFI_PUBLISHED_STEPS_ONCE
#define RFFI_PUBLISHED_STEPS_ONCE
namespace published_steps {

using complex = std::complex<double>;

constexpr int preamble_samples = 288, short_samples = 128, short_period = 16;
constexpr int fft_size = 64, first_long_symbol = preamble_samples - 2 * fft_size;
constexpr int edge_subcarrier = 26, used_bins = 2 * edge_subcarrier;

const auto turns = [] {
    std::array<complex, fft_size / 2> table;
    for (int k = 0; k < fft_size / 2; ++k)
        table[k] = std::polar(1.0, -2 * M_PI * k / fft_size);
    return table;
}();

//! Rows of complex numbers, in single or double precision.
struct rows {
    const void* data;
    bool is_single;
    size_t count, width;
};

struct long_symbols {
    double* frequencies; //!< The short and the long one of each frame.
    complex* used;       //!< Y1 and Y2 of each frame.
};

} // namespace published_steps
#endif

HWY_BEFORE_NAMESPACE();
namespace published_steps::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
constexpr size_t lanes = hn::MaxLanes(d);

//! One complex number for each of several frames.
struct alignas(64) across_frames {
    double re[lanes], im[lanes];

    complex operator[](size_t frame) const { return {re[frame], im[frame]}; }
    void set(size_t frame, complex z) { re[frame] = z.real(), im[frame] = z.imag(); }
};

using doubles = hn::Vec<decltype(d)>;

HWY_INLINE doubles re(const across_frames& z) {
    return hn::Load(d, z.re);
}
HWY_INLINE doubles im(const across_frames& z) {
    return hn::Load(d, z.im);
}

HWY_INLINE across_frames from_parts(doubles real, doubles imaginary) {
    across_frames z;
    hn::Store(real, d, z.re);
    hn::Store(imaginary, d, z.im);
    return z;
}

HWY_INLINE across_frames for_all(complex z) {
    return from_parts(hn::Set(d, z.real()), hn::Set(d, z.imag()));
}

HWY_INLINE across_frames operator+(const across_frames& a, const across_frames& b) {
    return from_parts(re(a) + re(b), im(a) + im(b));
}

HWY_INLINE across_frames operator-(const across_frames& a, const across_frames& b) {
    return from_parts(re(a) - re(b), im(a) - im(b));
}

HWY_INLINE across_frames operator*(const across_frames& a, const across_frames& b) {
    return from_parts(re(a) * re(b) - im(a) * im(b), re(a) * im(b) + im(a) * re(b));
}

HWY_INLINE across_frames conj(const across_frames& z) {
    return from_parts(re(z), hn::Neg(im(z)));
}

HWY_INLINE across_frames over(double numerator, const across_frames& z) {
    const doubles scale = hn::Set(d, numerator) / (re(z) * re(z) + im(z) * im(z));
    return from_parts(re(z) * scale, hn::Neg(im(z)) * scale);
}

across_frames correlation(const across_frames* samples, int count, int lag) {
    across_frames sum = for_all(0);
    for (int n = 0; n < count; ++n)
        sum = sum + conj(samples[n]) * samples[n + lag];
    return sum;
}

//! Radix 2, decimated in time, of `size` values that lie `fft_size / size` apart.
template <int size>
void transform(const across_frames* samples, across_frames* bins) {
    if constexpr (size == 2) {
        bins[0] = samples[0] + samples[fft_size / 2];
        bins[1] = samples[0] - samples[fft_size / 2];
    } else {
        transform<size / 2>(samples, bins);
        transform<size / 2>(samples + fft_size / size, bins + size / 2);
        for (int k = 0; k < size / 2; ++k) {
            const across_frames even = bins[k],
                                odd = bins[k + size / 2] * for_all(turns[k * (fft_size / size)]);
            bins[k] = even + odd;
            bins[k + size / 2] = even - odd;
        }
    }
}

//! Equations 2 to 8, for up to `lanes` frames.
template <typename T>
void equalise_some(const std::complex<T>* preambles, size_t count, const double* signs,
                   const long_symbols& out) {
    across_frames samples[preamble_samples];
    for (size_t frame = 0; frame < lanes; ++frame)
        for (int n = 0; n < preamble_samples; ++n)
            samples[n].set(frame, preambles[std::min(frame, count - 1) * preamble_samples + n]);
    across_frames* const longs = samples + first_long_symbol;

    const across_frames short_turn =
        correlation(samples, short_samples - short_period, short_period);
    const across_frames long_turn = correlation(longs, fft_size, fft_size);
    across_frames step = for_all(1), phasor = for_all(1);
    for (size_t frame = 0; frame < count; ++frame) {
        const double short_freq = std::arg(short_turn[frame]) / short_period;
        const double long_freq =
            std::arg(long_turn[frame] * std::polar(1.0, -fft_size * short_freq)) / fft_size;
        out.frequencies[2 * frame] = short_freq;
        out.frequencies[2 * frame + 1] = long_freq;
        step.set(frame, std::polar(1.0, -(short_freq + long_freq)));
    }
    for (int n = 0; n < 2 * fft_size; ++n, phasor = phasor * step)
        longs[n] = longs[n] * phasor;

    across_frames first[fft_size], second[fft_size];
    transform<fft_size>(longs, first);
    transform<fft_size>(longs + fft_size, second);
    for (int i = 0; i < used_bins; ++i) {
        const int bin = (i - edge_subcarrier + (i >= edge_subcarrier)) & (fft_size - 1);
        const across_frames per_channel = over(2 * signs[i], first[bin] + second[bin]);
        const across_frames y1 = first[bin] * per_channel, y2 = second[bin] * per_channel;
        for (size_t frame = 0; frame < count; ++frame) {
            out.used[2 * frame * used_bins + i] = y1[frame];
            out.used[(2 * frame + 1) * used_bins + i] = y2[frame];
        }
    }
}

template <typename T>
void equalise_all(const rows& preambles, const double* signs, const long_symbols& out) {
    for (size_t at = 0; at < preambles.count; at += lanes)
        equalise_some(static_cast<const std::complex<T>*>(preambles.data) + at * preamble_samples,
                      std::min(lanes, preambles.count - at), signs,
                      {out.frequencies + 2 * at, out.used + 2 * used_bins * at});
}

//! Each step's length has the precision of the points, and their sum is a double.
template <int stride, typename T>
double path_length(const T* parts, int point_count) {
    double steps[preamble_samples];
    const int count = point_count / stride - 1;
    for (int n = 0; n < count; ++n) {
        const double x = parts[2 * stride * (n + 1)] - parts[2 * stride * n];
        const double y = parts[2 * stride * (n + 1) + 1] - parts[2 * stride * n + 1];
        steps[n] = T(std::sqrt(x * x + y * y));
    }
    return std::reduce(steps, steps + count);
}

template <typename T>
void measure_all(const rows& paths, double* ratios) {
    const int point_count = paths.width / 3 * 3;
    for (size_t row = 0; row < paths.count; ++row) {
        const T* parts = static_cast<const T*>(paths.data) + 2 * row * paths.width;
        ratios[row] = path_length<3>(parts, point_count) / path_length<1>(parts, point_count);
    }
}

} // namespace

void equalise_rows(const rows& preambles, const double* signs, const long_symbols& out) {
    (preambles.is_single ? equalise_all<float> : equalise_all<double>)(preambles, signs, out);
}

void measure_rows(const rows& paths, double* ratios) {
    (paths.is_single ? measure_all<float> : measure_all<double>)(paths, ratios);
}

} // namespace published_steps::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace published_steps {
namespace {

namespace py = pybind11;

HWY_EXPORT(equalise_rows);
HWY_EXPORT(measure_rows);

void require(bool condition) {
    if (!condition)
        throw py::value_error("the arguments do not have the kernel's layout");
}

rows as_rows(const py::buffer_info& buffer) {
    require(buffer.ndim == 2 && PyBuffer_IsContiguous(buffer.view(), 'C') &&
            (buffer.format == "Zf" || buffer.format == "Zd"));
    return {buffer.ptr, buffer.format == "Zf", size_t(buffer.shape[0]), size_t(buffer.shape[1])};
}

template <typename T>
T* as_array(const py::buffer_info& buffer, size_t count) {
    require(buffer.itemsize == sizeof(T) && size_t(buffer.size) == count &&
            PyBuffer_IsContiguous(buffer.view(), 'C'));
    return static_cast<T*>(buffer.ptr);
}

void equalise(const py::buffer& preambles, const py::buffer& signs, const py::buffer& frequencies,
              const py::buffer& used) {
    const rows in = as_rows(preambles.request());
    require(in.width == preamble_samples);
    const double* used_signs = as_array<double>(signs.request(), used_bins);
    const long_symbols out = {as_array<double>(frequencies.request(true), 2 * in.count),
                              as_array<complex>(used.request(true), 2 * used_bins * in.count)};
    py::gil_scoped_release unlocked;
    HWY_DYNAMIC_DISPATCH(equalise_rows)(in, used_signs, out);
}

void compare_paths(const py::buffer& points, const py::buffer& ratios) {
    const rows in = as_rows(points.request());
    require(in.width >= 6 && in.width <= preamble_samples);
    double* out = as_array<double>(ratios.request(true), in.count);
    py::gil_scoped_release unlocked;
    HWY_DYNAMIC_DISPATCH(measure_rows)(in, out);
}

} // namespace

PYBIND11_MODULE(published_steps, module) {
    module.def("equalise_long_symbols", &equalise, py::arg("preambles"), py::arg("signs"),
               py::arg("frequencies"), py::arg("used"),
               "Fills `frequencies` (frames, 2) and `used` (frames, 2, 52).");
    module.def(
        "compare_paths", &compare_paths, py::arg("points"), py::arg("ratios"),
        "For each row, the length of the path over every third point against that over all.");
}

} // namespace published_steps
#endif
