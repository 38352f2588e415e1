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
    float clock_variance;
    float misfit; //!< Unexplained power in 20 MHz, over the signal's.
};

/*!
 * Fits `symbol_model` by weighted least squares, with a free channel on each subcarrier and a free
 * gain and phase in each symbol. Sets the symbols' gains and refines the burst's `clock_error`.
 */
fit_result fit_symbols(known_burst& burst, const std::optional<quiet_air>& quiet);

} // namespace gr::rffi::phy
