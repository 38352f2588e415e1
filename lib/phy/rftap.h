// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

//! Wraps a decoded frame in RFtap and radiotap headers. A centre frequency of 0 is unknown.
void write_rftap(const frame& decoded, double center_frequency_hz, rftap_record& out);

} // namespace gr::rffi::phy
