// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

//! Wraps a decoded frame in RFtap and radiotap headers.
void write_rftap(const frame& decoded, rftap_record& out);

} // namespace gr::rffi::phy
