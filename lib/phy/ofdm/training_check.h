// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/flaws.h"

namespace gr::rffi::phy {

/*!
 * Holds each stretch of the legacy training fields against the one that it should repeat. Gives the
 * flaws and the noise. The view must hold the stored preamble.
 */
preamble_check check_training_fields(const sample_view& samples, int64_t start,
                                     float cfo_rad_per_sample, float signal_power);

} // namespace gr::rffi::phy
