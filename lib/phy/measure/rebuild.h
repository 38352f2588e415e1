// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "known_symbol.h"

#include "phy/ofdm/modulation.h"

namespace gr::rffi::phy {

//! How far `rebuild_symbol` may read past a symbol's bits.
constexpr int rebuild_overrun_bytes = 8;

//! The long training symbol out to `legacy_edge` or `ht_edge`.
const split_spectrum& training_spectrum(int edge_subcarrier);

/*!
 * Encodes, interleaves and maps the n-th symbol of a field again. `bits` are the field's as they
 * went into the encoder, earliest lowest.
 */
void rebuild_symbol(const uint8_t* bits, int symbol, const modulation& scheme,
                    const pilot_values& pilots, split_spectrum& out);

} // namespace gr::rffi::phy
