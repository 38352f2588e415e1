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

/*!
 * Widens the errors of what a radio shows otherwise in such a burst than in a legacy one. They stay
 * numbers, because for an unmeasured trait the stored preamble would stand in, which is as far off.
 */
void allow_for_transmission(const transmission& sent, measurements& values);

//! Refers the compression of the fields that open 802.11ax and 802.11be to their mean power.
void allow_for_he_opening(bool has_extended_range, measurements& values);

//! Withdraws the measurements that a burst's flaws spoil, or widens their errors.
void allow_for_flaws(frame_facts& values);

} // namespace gr::rffi::phy
