// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_edges.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

/*!
 * Sets the columns that come from an OFDM burst's fit. Beside the noise, their errors cover what
 * real radios vary by, several transmit chains, and a 40 MHz duplicate.
 */
void report_fit(const known_burst& burst, const fit_result& fit, const symbol_edges& edges,
                measurements& out);

//! Withdraws the measurements that a burst's flaws spoil, or widens their errors.
void allow_for_flaws(frame_facts& values);

} // namespace gr::rffi::phy
