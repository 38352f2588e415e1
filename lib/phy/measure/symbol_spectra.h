// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "known_symbol.h"

#include "phy/sample_view.h"

namespace gr::rffi::phy {

/*!
 * Takes a burst's known symbols from samples to the spectra that `fit_symbols` compares. It removes
 * those whose samples are missing, constant or not finite. False if the first symbol is among
 * those, or no other is left.
 */
bool fill_spectra(const sample_view& samples, int64_t start, known_burst& burst);

} // namespace gr::rffi::phy
