// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/symbol_kernels.cc"
#include <hwy/foreach_target.h>

#include "transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out) {
    HWY_ALIGN float re[max_correlation_lags + fft_size], im[max_correlation_lags + fft_size];
    for (int n = 0; n < lag_count + fft_size; n += lanes) {
        const complexes z = load(samples + n);
        hn::Store(z.re, d, re + n);
        hn::Store(z.im, d, im + n);
    }
    // Each vector of samples serves several vectors of lags, with taps a vector apart.
    constexpr int run = 4;
    for (int lag = 0; lag < lag_count; lag += run * lanes) {
        complexes sums[run] = {broadcast(0), broadcast(0), broadcast(0), broadcast(0)};
        for (int first = 0; first < fft_size; first += run * lanes)
            for (int n = first; n < first + lanes; ++n)
#pragma GCC unroll 8
                for (int step = 0; step < 2 * run - 1; ++step) {
                    const int at = lag + n + step * lanes;
                    const complexes z = {hn::LoadU(d, re + at), hn::LoadU(d, im + at)};
#pragma GCC unroll 4
                    for (int i = 0; i < run; ++i)
                        if (step >= i && step < i + run)
                            sums[i] = add_correlation(sums[i], z,
                                                      broadcast(pattern[n + (step - i) * lanes]));
                }
        for (int i = 0; i < run; ++i)
            store(sums[i], out + lag + i * lanes);
    }
}

void combine_rows(const complex* factors, const per_subcarrier<float>* rows, int count,
                  spectrum& out) {
    constexpr int run = 4;
    for (int first = 0; first < fft_size; first += run * lanes) {
        complexes sums[run] = {broadcast(0), broadcast(0), broadcast(0), broadcast(0)};
        for (int row = 0; row < count; ++row)
            for (int i = 0; i < run; ++i) {
                const complexes factor = broadcast(factors[row]);
                const floats values = hn::Load(d, &rows[row][first + i * lanes]);
                sums[i] = {hn::MulAdd(factor.re, values, sums[i].re),
                           hn::MulAdd(factor.im, values, sums[i].im)};
            }
        for (int i = 0; i < run; ++i)
            store(sums[i], &out[first + i * lanes]);
    }
}

period_moments compare_periods(const complex* a, const complex* b, float scale) {
    constexpr int count = short_symbol_samples;
    const auto mean_of = [](const complex* from) HWY_ATTR {
        complexes sum = load(from);
        for (int n = lanes; n < count; n += lanes)
            sum = plus(sum, load(from + n));
        return scaled({hn::SumOfLanes(d, sum.re), hn::SumOfLanes(d, sum.im)},
                      hn::Set(d, 1.0f / count));
    };
    const complexes a_mean = mean_of(a), b_mean = mean_of(b);
    floats aa = hn::Zero(d), bb = hn::Zero(d);
    complexes along = broadcast(0), mirrored = broadcast(0), square = broadcast(0);
    for (int n = 0; n < count; n += lanes) {
        const complexes x = scaled(minus(load(a + n), a_mean), hn::Set(d, scale));
        const complexes y = scaled(minus(load(b + n), b_mean), hn::Set(d, scale));
        aa += norm(x);
        bb += norm(y);
        along = add_correlation(along, x, y);
        mirrored = add_product(mirrored, x, y);
        square = add_product(square, y, y);
    }
    return {total(aa), total(bb), total(along), total(mirrored), total(square)};
}

void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out,
              int count) {
    for (int n = 0; n < count; n += lanes)
        store(times(minus(load(samples + n), broadcast(dc)), load(rotation + n)), out + n);
}

void transform_derotated(const complex* samples, const complex& dc, const spectrum& rotation,
                         spectrum& out) {
    // The samples were last touched by another core, and the symbol after next is sure to be read.
    for (int n = 0; n < symbol_samples; n += 8)
        __builtin_prefetch(samples + 2 * symbol_samples + n);
    const complexes offset = broadcast(dc);
    store(transform([&](int n) HWY_ATTR {
              return times(minus(load(samples + n), offset), load(&rotation[n]));
          }),
          out.data());
}

HWY_INLINE void demap_axis(floats distance, floats unit, int bit_count, int bin_count,
                           soft_bit* out) {
    const hn::Rebind<uint8_t, decltype(d)> bytes;
    const hn::RebindToUnsigned<decltype(d)> words;
    const floats limit = hn::Set(d, max_soft_bit);
    const auto is_unknown = hn::IsNaN(distance + unit);
    distance = hn::IfThenZeroElse(is_unknown, distance);
    floats boundary = hn::IfThenZeroElse(is_unknown, unit) * hn::Set(d, 1 << bit_count);
    for (int bit = 0; bit < bit_count; ++bit) {
        // Added to this, a number is rounded and stands in the lowest bits.
        const floats rounded = hn::Clamp(distance, hn::Neg(limit), limit) + hn::Set(d, 0x1.8p23f);
        hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(words, rounded)), bytes,
                   reinterpret_cast<uint8_t*>(out) + bit * bin_count);
        // Gray coding: fold the axis about this bit's boundary to find the next one's.
        boundary *= hn::Set(d, 0.5f);
        distance = boundary - hn::Abs(distance);
    }
}

void demap(const complex* received, const complex* weights, const complex* ramp,
           const complex& common, const float* unit, int bin_count, int bits_per_axis,
           soft_bit* out) {
    for (int k = 0; k < bin_count; k += lanes) {
        const complexes point = times(times(load(received + k), load(&weights[k])),
                                      times(load(&ramp[k]), broadcast(common)));
        const floats level = hn::LoadU(d, &unit[k]);
        demap_axis(point.re, level, bits_per_axis, bin_count, &out[k]);
        demap_axis(point.im, level, bits_per_axis, bin_count, &out[bits_per_axis * bin_count + k]);
    }
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(correlate);
HWY_EXPORT(combine_rows);
HWY_EXPORT(compare_periods);
HWY_EXPORT(derotate);
HWY_EXPORT(transform_derotated);
HWY_EXPORT(demap);

const fft_twiddles twiddles = [] {
    fft_twiddles table;
    for (int stage = 0; stage < fft_stages; ++stage)
        for (int butterfly = 0; butterfly < fft_size / 2; ++butterfly) {
            const int bin = butterfly >> (fft_stages - 1 - stage);
            table.re[stage][butterfly] = std::cos(two_pi * bin / (2 << stage));
            table.im[stage][butterfly] = -std::sin(two_pi * bin / (2 << stage));
        }
    return table;
}();

void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out) {
    HWY_DYNAMIC_DISPATCH(correlate)(samples, pattern, lag_count, out);
}

void combine_rows(const complex* factors, const per_subcarrier<float>* rows, int count,
                  spectrum& out) {
    HWY_DYNAMIC_DISPATCH(combine_rows)(factors, rows, count, out);
}

period_moments compare_periods(const complex* a, const complex* b, float scale) {
    return HWY_DYNAMIC_DISPATCH(compare_periods)(a, b, scale);
}

void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out,
              int count) {
    HWY_DYNAMIC_DISPATCH(derotate)(samples, dc, rotation, out, count);
}

void transform_derotated(const complex* samples, const complex& dc, const spectrum& rotation,
                         spectrum& out) {
    HWY_DYNAMIC_DISPATCH(transform_derotated)(samples, dc, rotation, out);
}

void demap(const complex* received, const complex* weights, const complex* ramp,
           const complex& common, const float* unit, int bin_count, int bits_per_axis,
           soft_bit* out) {
    HWY_DYNAMIC_DISPATCH(demap)
    (received, weights, ramp, common, unit, bin_count, bits_per_axis, out);
}

} // namespace gr::rffi::phy
#endif
