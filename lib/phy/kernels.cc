// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, short_symbol_samples> d;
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

HWY_INLINE float total(floats v) {
    return hn::GetLane(hn::SumOfLanes(d, v));
}

void sum_periods(const complex* samples, int64_t first_period, int period_count, spectrum& recent,
                 period_sums* sums) {
    constexpr int parts = short_symbol_samples / lanes;
    const auto slot = [&](int64_t period, int part) {
        const int first = (period * short_symbol_samples + part * lanes) & (fft_size - 1);
        return reinterpret_cast<float*>(&recent[first]);
    };
    const auto recall = [](const float* from) -> complexes {
        return {hn::Load(d, from), hn::Load(d, from + lanes)};
    };
    const floats per_sample = hn::Set(d, 1.0f / short_symbol_samples);

    for (int64_t period = first_period; period < first_period + period_count; ++period) {
        complexes now[parts];
        complexes sum = now[0] = load(samples);
        for (int part = 1; part < parts; ++part) {
            now[part] = load(samples + part * lanes);
            sum = {sum.re + now[part].re, sum.im + now[part].im};
        }
        const complexes mean = {hn::SumOfLanes(d, sum.re) * per_sample,
                                hn::SumOfLanes(d, sum.im) * per_sample};
        complexes near = broadcast(0), far = broadcast(0);
        floats energy = hn::Zero(d);
        for (int part = 0; part < parts; ++part) {
            const complexes centred = minus(now[part], mean);
            float* const oldest = slot(period, part);
            near = add_correlation(near, centred, recall(slot(period - 1, part)));
            far = add_correlation(far, centred, recall(oldest));
            energy = hn::MulAdd(centred.re, centred.re, hn::MulAdd(centred.im, centred.im, energy));
            hn::Store(centred.re, d, oldest);
            hn::Store(centred.im, d, oldest + lanes);
        }
        *sums++ = {{total(near.re), total(near.im)}, {total(far.re), total(far.im)}, total(energy)};
        samples += short_symbol_samples;
    }
}

complex dot(const complex* a, const complex* b, int count, complex dc) {
    complexes sum = broadcast(0);
    int n = 0;
    for (; n + lanes <= count; n += lanes)
        sum = add_correlation(sum, minus(load(a + n), broadcast(dc)),
                              minus(load(b + n), broadcast(dc)));
    complex result(total(sum.re), total(sum.im));
    for (; n < count; ++n)
        result += (a[n] - dc) * std::conj(b[n] - dc);
    return result;
}

void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out) {
    HWY_ALIGN float re[max_correlation_lags + fft_size], im[max_correlation_lags + fft_size];
    for (int n = 0; n < lag_count + fft_size; n += lanes) {
        const complexes z = load(samples + n);
        hn::Store(z.re, d, re + n);
        hn::Store(z.im, d, im + n);
    }
    for (int lag = 0; lag < lag_count; lag += lanes) {
        // Four sums, so that each waits less for its own last multiply-add.
        complexes sums[4] = {broadcast(0), broadcast(0), broadcast(0), broadcast(0)};
        for (int n = 0; n < fft_size;)
            for (auto& sum : sums) {
                const complexes z = {hn::LoadU(d, re + lag + n), hn::LoadU(d, im + lag + n)};
                sum = add_correlation(sum, z, broadcast(pattern[n++]));
            }
        store({sums[0].re + sums[1].re + sums[2].re + sums[3].re,
               sums[0].im + sums[1].im + sums[2].im + sums[3].im},
              out + lag);
    }
}

void derotate(const complex* samples, complex dc, const complex* rotation, complex* out) {
    // The samples were last touched by another core, and the symbol after next is sure to be read.
    for (int n = 0; n < symbol_samples; n += 8)
        __builtin_prefetch(samples + 2 * symbol_samples + n);
    for (int n = 0; n < fft_size; n += lanes)
        store(times(minus(load(samples + n), broadcast(dc)), load(rotation + n)), out + n);
}

HWY_INLINE void demap_axis(floats distance, floats unit, int bit_count, soft_bit* out) {
    const hn::Rebind<soft_bit, decltype(d)> bytes;
    const floats limit = hn::Set(d, max_soft_bit);
    for (int bit = 0; bit < bit_count; ++bit) {
        const floats known = hn::IfThenZeroElse(hn::IsNaN(distance), distance);
        const auto rounded = hn::NearestInt(hn::Clamp(known, hn::Neg(limit), limit));
        hn::StoreU(hn::DemoteTo(bytes, rounded), bytes, out + bit * fft_size);
        // Gray coding: fold the axis about this bit's boundary to find the next one's.
        distance = hn::MulSub(unit, hn::Set(d, 1 << (bit_count - 1 - bit)), hn::Abs(distance));
    }
}

void demap(const complex* received, const spectrum& weights, const spectrum& ramp, complex common,
           const per_subcarrier<float>& unit, int bits_per_axis, soft_symbol& out) {
    for (int k = 0; k < fft_size; k += lanes) {
        const complexes point = times(times(load(received + k), load(&weights[k])),
                                      times(load(&ramp[k]), broadcast(common)));
        const floats level = hn::LoadU(d, &unit[k]);
        demap_axis(point.re, level, bits_per_axis, &out[k]);
        demap_axis(point.im, level, bits_per_axis, &out[bits_per_axis * fft_size + k]);
    }
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(sum_periods);
HWY_EXPORT(dot);
HWY_EXPORT(correlate);
HWY_EXPORT(derotate);
HWY_EXPORT(demap);

void sum_periods(const complex* samples, int64_t first_period, int period_count, spectrum& recent,
                 period_sums* sums) {
    HWY_DYNAMIC_DISPATCH(sum_periods)(samples, first_period, period_count, recent, sums);
}

complex dot(const complex* a, const complex* b, int count, complex dc) {
    return HWY_DYNAMIC_DISPATCH(dot)(a, b, count, dc);
}

void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out) {
    HWY_DYNAMIC_DISPATCH(correlate)(samples, pattern, lag_count, out);
}

void derotate(const complex* samples, complex dc, const complex* rotation, complex* out) {
    HWY_DYNAMIC_DISPATCH(derotate)(samples, dc, rotation, out);
}

void demap(const complex* received, const spectrum& weights, const spectrum& ramp, complex common,
           const per_subcarrier<float>& unit, int bits_per_axis, soft_symbol& out) {
    HWY_DYNAMIC_DISPATCH(demap)(received, weights, ramp, common, unit, bits_per_axis, out);
}

} // namespace gr::rffi::phy
#endif
