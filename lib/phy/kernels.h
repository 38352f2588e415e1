// SPDX-License-Identifier: GPL-3.0-or-later
// The floating-point inner loops, vectorised for the processor found at run time. No pointer needs
// alignment. NaN and infinity spoil only the outputs that they take part in.
#pragma once

#include "ofdm.h"

namespace gr::rffi::phy {

//! Sums over one short symbol's worth of samples, taken after removing their mean.
struct period_sums {
    complex short_correlation; //!< With the samples a short symbol earlier.
    complex long_correlation;  //!< With the samples a long symbol earlier.
    float energy = 0;
};

/*!
 * `recent` holds the last long symbol's worth of samples, less their means, as a ring in a layout
 * of the kernel's own; it starts as zeros. `first_period` counts the periods summed before.
 */
void sum_periods(const complex* samples, int64_t first_period, int period_count, spectrum& recent,
                 period_sums* sums);

//! The sum of (a[n] - dc) conj(b[n] - dc).
complex dot(const complex* a, const complex* b, int count, complex dc = 0);

inline float energy(const complex* samples, int count, complex dc = 0) {
    return dot(samples, samples, count, dc).real();
}

//! out[lag] = sum over n < 64 of samples[lag + n] conj(pattern[n]), for a multiple of 16 lags.
void correlate(const complex* samples, const complex* pattern, int lag_count, complex* out);
constexpr int max_correlation_lags = 192;

//! out[n] = (samples[n] - dc) rotation[n], for n < 64.
void derotate(const complex* samples, complex dc, const complex* rotation, complex* out);

//! Positive for a 1, negative for a 0, and 0 where nothing is known.
using soft_bit = int8_t;
constexpr int max_soft_bit = 31;

//! Bit b of the subcarrier in FFT bin k is at [64 b + k]. In-phase bits come first (17.3.5.8).
using soft_symbol = std::array<soft_bit, 6 * fft_size>;

/*!
 * Max-log soft bits of the points received * weights * ramp * common, whose constellation has its
 * levels at odd multiples of `unit`. NaN gives 0.
 */
void demap(const complex* received, const spectrum& weights, const spectrum& ramp, complex common,
           const per_subcarrier<float>& unit, int bits_per_axis, soft_symbol& out);

} // namespace gr::rffi::phy
