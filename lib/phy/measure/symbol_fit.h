// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_model.h"

#include <optional>

namespace gr::rffi::phy {

//! The air just before a burst, in the units of the burst's spectra.
struct quiet_air {
    complex dc;
    float noise_power;
    int sample_count;
};

//! Variances are those of a complex value: twice that of each part.
struct fit_result {
    per_term<complex> terms;
    per_term<float> variances;
    complex image_coupling; //!< How far the image's estimate moves with the receiver image's.
    //! The variance of the image between subcarriers, beyond noise and slope, or 0 if none is
    //! clear.
    float image_scatter;
    complex edge_leak; //!< A tone 10 MHz from the carrier, against the signal's amplitude.
    float edge_leak_variance;
    float clock_variance;
    split_spectrum channel;
    float gain_at_dc;  //!< The channel's power gain there over its mean, plus that ratio's noise.
    float noise_power; //!< On one subcarrier.
    float misfit;      //!< Unexplained power in 20 MHz, over the signal's.

    //! The power that the terms add, over the signal's.
    float distortion() const {
        return std::norm(terms[term::image]) + std::norm(terms[term::leak]) +
               std::norm(terms[term::receiver_image]) + 1.3f * std::norm(terms[term::compression]);
    }
};

/*!
 * Fits `symbol_model` by weighted least squares, with a free channel on each subcarrier and a free
 * gain and phase in each symbol. Sets the symbols' gains and refines the burst's `clock_error`.
 */
fit_result fit_symbols(known_burst& burst, const std::optional<quiet_air>& quiet);

} // namespace gr::rffi::phy
