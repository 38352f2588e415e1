// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_edges.h"

namespace gr::rffi::phy {

/*!
 * Sets the columns that come from an OFDM burst's fit. Beside the noise, their errors cover what
 * real radios vary by, several transmit chains, and a 40 MHz duplicate.
 */
void report_fit(const known_burst& burst, const fit_result& fit, const symbol_edges& edges,
                measurements& out);

//! Widens the errors of a burst that the receiver has clipped.
void allow_for_clipping(measurements& values);

} // namespace gr::rffi::phy
