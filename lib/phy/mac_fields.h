// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "mac.h"

namespace gr::rffi::phy {

/*!
 * Fills `out`, which must be zeroed, with what the MPDU says of its sender and its networks.
 * The bytes are a stranger's: of a body that is cut short or malformed, the whole elements count.
 */
void read_mac_fields(const mpdu_view& mpdu, mac_fields& out);

} // namespace gr::rffi::phy
