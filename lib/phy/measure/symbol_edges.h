// SPDX-License-Identifier: GPL-3.0-or-later
// What happens where one OFDM symbol gives way to the next. An echo delays a symbol and its edges
// alike; a window or a cyclic shift moves the edges alone. So the channel cannot imitate either.
#pragma once

#include "symbol_fit.h"
#include "trends.h"

namespace gr::rffi::phy {

struct symbol_edges {
    //! How much later than in the ideal waveform a symbol gives way, from -4 to 12 samples.
    estimate delay_samples = unknown;
    //! Energy at an edge that no single transmit chain explains, in samples of the signal. Chains
    //! that differ in their cyclic shift and in their paths leave about 1.
    estimate chain_mix = unknown;
};

//! Of a burst that has been fitted. Unknown if no two of its symbols are adjacent.
symbol_edges measure_edges(const sample_view& samples, int64_t start, const known_burst& burst,
                           const fit_result& fit);

} // namespace gr::rffi::phy
