// SPDX-License-Identifier: GPL-3.0-or-later
// How each format and channel width divides its band into subcarriers.
#pragma once

#include "ofdm.h"

#include <string_view>
#include <vector>

namespace gr::rffi::phy {

constexpr int max_fft_size = 1024;
constexpr int max_pilots = 16;

//! One value for each bin of any numerology's FFT.
template <typename T>
struct alignas(64) per_bin : std::array<T, max_fft_size> {};

//! +1 or -1 for each pilot of a symbol, lowest subcarrier first.
using pilot_values = const float*;

//! Signs that repeat across the pilots, and may move down by one with each symbol.
class pilot_pattern {
public:
    //! Four, six or eight signs, such as "+++-".
    explicit pilot_pattern(std::string_view signs, bool rotates = true);
    //! For a field's n-th symbol. Its first is the `first_index`-th after the legacy training.
    pilot_values operator()(int first_index, int symbol) const;

private:
    int d_rotations;
    std::array<std::array<float, 8 + max_pilots>, 2> d_by_polarity;
};

//! The pilots of each symbol of one field.
struct pilot_sequence {
    const pilot_pattern* pattern;
    int first_index;

    pilot_values operator()(int symbol) const { return (*pattern)(first_index, symbol); }
};

struct numerology {
    //! Of a training symbol that fills every subcarrier, every second and every fourth.
    using training_signs = std::array<std::string_view, 3>;

    //! How a symbol's code bits are spread over its subcarriers.
    struct spreading {
        int interleaver_columns; //!< For the convolutional code; 0 where that is not allowed.
        int tone_distance;       //!< For LDPC (21.3.10.9.2).
        int segment_subcarriers; //!< 802.11ax may fill a last symbol by one to three such segments.
    };

    static const numerology& legacy();
    //! Each takes a width of 1, 2 or 4. 802.11ac shares the first.
    static const numerology& ht(int width);
    static const numerology& he(int width);
    static const numerology& eht(int width);
    //! The upper 106 subcarriers of 20 MHz, for extended range.
    static const numerology& he_upper_half();

    int width;          //!< In channels of 20 MHz.
    int window_samples; //!< A symbol without its guard interval, at 20 MS/s.
    std::vector<int> subcarriers, pilots;
    pilot_pattern pattern;
    spreading single_carrier, dual_carrier;
    training_signs training;
    //! To lower the peak power, subcarriers from this one up are turned by this (21.3.7.5).
    int first_turned = 0;
    complex turn = 1;

    int fft_size() const { return width * window_samples; }
    int bin(int subcarrier) const { return subcarrier & (fft_size() - 1); }
    int data_count() const { return subcarriers.size() - pilots.size(); }
    bool is_pilot(int subcarrier) const;
    //! Whether it has the FFT of the legacy fields.
    bool is_like_legacy() const { return fft_size() == phy::fft_size; }
};

//! Those of the n-th symbol after the long training field, SIGNAL being 0 (17.3.5.10).
inline pilot_values signal_pilots(int symbol) {
    return numerology::legacy().pattern(0, symbol);
}

} // namespace gr::rffi::phy
