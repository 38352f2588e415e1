// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_edges.h"

namespace gr::rffi::phy {

/*!
 * Sets the columns that come from an OFDM burst's fit. Beside the noise, their errors cover what
 * real radios vary by, several transmit chains, a 40 MHz duplicate and clipping.
 */
void report_fit(const known_burst& burst, const fit_result& fit, const symbol_edges& edges,
                measurements& out);

} // namespace gr::rffi::phy
