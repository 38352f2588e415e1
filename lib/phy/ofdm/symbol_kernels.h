// SPDX-License-Identifier: GPL-3.0-or-later
// The inner loops over one OFDM symbol. They keep the promises of phy/kernels.h.
#pragma once

#include "ofdm.h"
#include "phy/kernels.h"

namespace gr::rffi::phy {

//! out[lag] = sum over n < 64 of samples[lag + n] conj(pattern[n]), for a multiple of 64 lags.
void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out);
constexpr int max_correlation_lags = 192;

//! The sum of factors[i] rows[i] over i < count.
void combine_rows(const complex* factors, const per_subcarrier<float>* rows, int count,
                  spectrum& out);

//! Sums over two stretches as long as a short symbol, each less its mean and times `scale`.
struct period_moments {
    float a_energy, b_energy;
    complex a_conj_b, a_b, b_b;
};
period_moments compare_periods(const complex* a, const complex* b, float scale);

//! out[n] = (samples[n] - dc) rotation[n], for a multiple of 16 values.
void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out,
              int count = fft_size);

//! The forward, unnormalised FFT of the 64 values that `derotate` gives.
void transform_derotated(const complex* samples, const complex& dc, const spectrum& rotation,
                         spectrum& out);

//! For each stage of that FFT, the factor of each butterfly.
constexpr int fft_stages = 6;
struct alignas(64) fft_twiddles {
    float re[fft_stages][fft_size / 2], im[fft_stages][fft_size / 2];
};
extern const fft_twiddles twiddles;

//! Positive for a 1, negative for a 0, and 0 where nothing is known.
using soft_bit = int8_t;
constexpr int max_soft_bit = 31;

//! What `demap` makes of 64 subcarriers.
using soft_symbol = std::array<soft_bit, 8 * fft_size>;

/*!
 * Max-log soft bits of the points received * weights * ramp * common, whose constellation has its
 * levels at odd multiples of `unit`. NaN gives 0. There is a multiple of 16 bins, and bit b of bin
 * k is at [`bin_count` b + k]. In-phase bits come first (17.3.5.8).
 */
void demap(const complex* received, const complex* weights, const complex* ramp,
           const complex& common, const float* unit, int bin_count, int bits_per_axis,
           soft_bit* out);

} // namespace gr::rffi::phy
