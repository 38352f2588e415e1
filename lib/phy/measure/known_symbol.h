// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/ofdm/ofdm.h"
#include "phy/planar.h"

#include <vector>

namespace gr::rffi::phy {

constexpr int max_measured_symbols = 100;

//! As with `per_subcarrier`, brackets take a bin, and the rest a subcarrier.
struct split_spectrum : basic_planar<per_subcarrier<float>> {
    complex operator()(int subcarrier) const { return (*this)[subcarrier & (fft_size - 1)]; }
    void set(int subcarrier, complex value) {
        basic_planar::set(subcarrier & (fft_size - 1), value);
    }
};

//! One OFDM symbol whose content is known. Each spectrum's powers sum to its waveform's power.
struct known_symbol {
    int offset = 0;      //!< From the burst's start to the end of this symbol's guard interval.
    split_spectrum sent; //!< Of the ideal waveform x, whose mean power over a burst is 1.

    // Filled by `fill_spectra`:
    std::array<complex, fft_size> waveform; //!< x itself, from the end of the guard interval.
    split_spectrum mirrored; //!< Of conj(x) + 1: the shapes of the image and, at DC, of the leak.
    split_spectrum cubed;    //!< Of x (|x|^2 - 2), without what falls outside the channel.
    split_spectrum received, received_conjugate;

    // Filled by `fit_symbols`:
    complex gain;        //!< Against the channel and the rough CFO.
    float gain_variance; //!< Of its phase, and of the logarithm of its magnitude, from noise.
    float weight;        //!< 1, or less for a symbol that fits far worse than the others.
    split_spectrum undo; //!< Takes CFO, gain and sampling clock out of the received spectra.

    // Left uninitialised: zeroing 3 KB would cost as much as an FFT.
    known_symbol() {}
};

//! The symbols of one burst that are measured, earliest first, and what is roughly known of it.
struct known_burst {
    std::vector<known_symbol> symbols; //!< They share one channel. The first is a training symbol.
    int edge_subcarrier;
    double cfo_rad_per_sample;
    float clock_error; //!< By what share the transmitter's sampling clock is fast.

    // Filled by `fill_spectra`. The received spectra are of (sample - mean) / rms.
    complex mean;
    float rms;
    int window_advance;  //!< By how many samples each FFT window opens before its symbol's offset.
    spectrum derotation; //!< Takes the CFO out of a window.
    split_spectrum constant; //!< What a receiver's DC of 1 adds to a received spectrum.

    float elapsed_samples(const known_symbol& symbol) const {
        return symbol.offset - symbols.front().offset;
    }
};

} // namespace gr::rffi::phy
