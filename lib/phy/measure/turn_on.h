// SPDX-License-Identifier: GPL-3.0-or-later
// What the short training field shows of a transmitter that has just been switched on.
#pragma once

#include "phy/sample_view.h"

#include <gnuradio/rffi/measurements.h>

namespace gr::rffi::phy {

//! Whether the carrier is still far from its settled frequency. Where a squelch has cut the field,
//! or the view lacks it, it may be.
bool may_have_transient(const sample_view& samples, int64_t start, float cfo_rad_per_sample);

//! Sets the ramp, if the field is there and sound. `out` must hold the receiver's terms and the
//! misfit.
void report_ramp(const sample_view& samples, int64_t start, bool has_transient, measurements& out);

} // namespace gr::rffi::phy
