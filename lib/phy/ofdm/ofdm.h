// SPDX-License-Identifier: GPL-3.0-or-later
// Numbers and sequences of the 20 MHz OFDM PHY. Clause numbers here and in the rest of lib/phy
// are those of IEEE 802.11-2020.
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

constexpr std::array<int, 4> pilot_subcarriers = {-21, -7, 7, 21};
using pilot_values = std::array<float, pilot_subcarriers.size()>;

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

//! Pilots of the n-th symbol after the long training field, SIGNAL being 0 (17.3.5.10).
pilot_values signal_pilots(int symbol);

//! Pilots of the n-th data symbol of a burst with one stream (19.3.11.10, 21.3.10.10).
pilot_values legacy_pilots(int symbol);
pilot_values ht_pilots(int symbol);
pilot_values vht_pilots(int symbol);

//! The next 8 output bits of the scrambler (17.3.5.5) after these 7, earliest in the lowest bit.
constexpr uint8_t scrambler_byte_after(unsigned seven_bits) {
    for (int bit = 0; bit < 8; ++bit)
        seven_bits |= ((seven_bits >> bit ^ seven_bits >> (bit + 3)) & 1) << (bit + 7);
    return seven_bits >> 7;
}

} // namespace gr::rffi::phy
