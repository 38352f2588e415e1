// SPDX-License-Identifier: GPL-3.0-or-later
// The inner loops over one OFDM symbol. They keep the promises of phy/kernels.h.
#pragma once

#include "ofdm.h"
#include "phy/kernels.h"

namespace gr::rffi::phy {

//! out[lag] = sum over n < 64 of samples[lag + n] conj(pattern[n]), for a multiple of 16 lags.
void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out);
constexpr int max_correlation_lags = 192;

//! out[n] = (samples[n] - dc) rotation[n], for n < 64.
void derotate(const complex* samples, const complex& dc, const complex* rotation, complex* out);

//! Positive for a 1, negative for a 0, and 0 where nothing is known.
using soft_bit = int8_t;
constexpr int max_soft_bit = 31;

//! Bit b of the subcarrier in FFT bin k is at [64 b + k]. In-phase bits come first (17.3.5.8).
using soft_symbol = std::array<soft_bit, 8 * fft_size>;

/*!
 * Max-log soft bits of the points received * weights * ramp * common, whose constellation has its
 * levels at odd multiples of `unit`. NaN gives 0.
 */
void demap(const complex* received, const spectrum& weights, const spectrum& ramp,
           const complex& common, const per_subcarrier<float>& unit, int bits_per_axis,
           soft_symbol& out);

} // namespace gr::rffi::phy
