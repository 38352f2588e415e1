// SPDX-License-Identifier: GPL-3.0-or-later
// The floating-point inner loops, vectorised for the processor found at run time. No pointer needs
// alignment. NaN and infinity spoil only the outputs that they take part in.
#pragma once

#include "sample_view.h"

namespace gr::rffi::phy {

//! The sum of (a[n] - dc) conj(b[n] - dc).
complex dot(const complex* a, const complex* b, int count, const complex& dc = 0);

inline float energy(const complex* samples, int count, const complex& dc = 0) {
    return dot(samples, samples, count, dc).real();
}

//! 0 of no samples.
complex mean(const complex* samples, int count);

//! Of a multiple of 16 samples.
void fill_powers(const complex* samples, int count, float* out);

//! The first of the highest among a multiple of 16 values, none negative. NaN counts as lowest.
int index_of_highest(const float* values, int count);

//! Fills `out` with `first` exp(j n step_rad), without trigonometry in the loop.
void fill_rotation(complex* out, int count, double step_rad, const complex& first = 1);

//! Subtracts what fits best of `tone`, whose magnitude is 1, times a line from first to last.
void subtract_fitted(complex* samples, const complex* tone, int count);

} // namespace gr::rffi::phy
