// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "known_symbol.h"

#include "phy/ofdm/modulation.h"

namespace gr::rffi::phy {

//! The long training symbol out to `legacy_edge` or `ht_edge`.
const split_spectrum& training_spectrum(int edge_subcarrier);

/*!
 * Encodes, interleaves and maps the n-th symbol of a field again. `bits` are the field's as they
 * went into the encoder, earliest lowest. It may read `sent_data::overrun_bytes` past them.
 */
void rebuild_symbol(const uint8_t* bits, int symbol, const modulation& scheme, pilot_values pilots,
                    split_spectrum& out);

//! Maps one symbol's code bits, each +-1. It may read up to 16 past them.
void map_symbol(const soft_bit* code, const modulation& scheme, pilot_values pilots,
                split_spectrum& out);

} // namespace gr::rffi::phy
