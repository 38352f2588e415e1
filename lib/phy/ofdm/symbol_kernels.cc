// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/symbol_kernels.cc"
#include <hwy/foreach_target.h>

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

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

void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out) {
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

void demap(const complex* received, const spectrum& weights, const spectrum& ramp,
           const complex& common, const per_subcarrier<float>& unit, int bits_per_axis,
           soft_symbol& out) {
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

HWY_EXPORT(correlate);
HWY_EXPORT(derotate);
HWY_EXPORT(demap);

void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out) {
    HWY_DYNAMIC_DISPATCH(correlate)(samples, pattern, lag_count, out);
}

void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out) {
    HWY_DYNAMIC_DISPATCH(derotate)(samples, dc, rotation, out);
}

void demap(const complex* received, const spectrum& weights, const spectrum& ramp,
           const complex& common, const per_subcarrier<float>& unit, int bits_per_axis,
           soft_symbol& out) {
    HWY_DYNAMIC_DISPATCH(demap)(received, weights, ramp, common, unit, bits_per_axis, out);
}

} // namespace gr::rffi::phy
#endif
