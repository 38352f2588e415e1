// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

/*!
 * Wraps a decoded frame in RFtap and radiotap headers. The first gives frequency, offset, power,
 * noise, SNR, time and duration. It ends with the marker `PRE1` and the preamble as 288
 * little-endian complex64 values, which Wireshark skips.
 */
void write_rftap(const frame& decoded, rftap_record& out);

} // namespace gr::rffi::phy
