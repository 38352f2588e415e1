// SPDX-License-Identifier: GPL-3.0-or-later
// Numbers and sequences of the legacy fields, which open every OFDM burst. Clause numbers here and
// in the rest of lib/phy are those of IEEE 802.11-2020.
#pragma once

#include "phy/sample_view.h"

#include <array>

namespace gr::rffi::phy {

constexpr int fft_size = 64;
constexpr int long_guard_samples = 16;
constexpr int short_guard_samples = 8;
constexpr int symbol_samples = fft_size + long_guard_samples;
constexpr int short_symbol_samples = 16;

// Offsets from a burst's first sample (17.3.3, 19.3.2).
constexpr int short_training_end = 160;
constexpr int first_long_symbol = 192;
constexpr int signal_field = 320;
constexpr int legacy_data_field = 400;
constexpr int ht_long_training_field = 640;

// The outermost subcarrier on each side of DC.
constexpr int legacy_edge = 26;
constexpr int ht_edge = 28;

//! One value for each subcarrier, in the order of an FFT's output.
template <typename T>
struct alignas(64) per_subcarrier : std::array<T, fft_size> {
    T& operator()(int subcarrier) { return (*this)[subcarrier & (fft_size - 1)]; }
    const T& operator()(int subcarrier) const { return (*this)[subcarrier & (fft_size - 1)]; }
};
using spectrum = per_subcarrier<complex>;

//! HT-LTF (19.3.9.4.6) on subcarriers -28..28. Out to +-26 it equals the legacy field (17.3.3).
constexpr float long_training_value(int subcarrier) {
    constexpr char signs[] = "++++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++--";
    const char sign = signs[subcarrier + ht_edge];
    return (sign == '+') - (sign == '-');
}

} // namespace gr::rffi::phy
