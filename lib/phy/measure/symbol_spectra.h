// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "known_symbol.h"

#include "phy/fft.h"
#include "phy/sample_view.h"

namespace gr::rffi::phy {

//! Takes a burst's known symbols from samples to the spectra that `fit_symbols` compares.
class symbol_spectra {
public:
    symbol_spectra();

    /*!
     * Removes the symbols whose samples are missing, constant or not finite, and fills in the rest.
     * False if the first symbol is among those, or no other is left.
     */
    bool fill(const sample_view& samples, int64_t start, known_burst& burst);

private:
    fft d_fft{fft_size};
    // At twice the rate, so that the cube's skirts do not fold into the channel.
    fft d_to_waveform{2 * fft_size}, d_from_waveform{2 * fft_size};
};

} // namespace gr::rffi::phy
