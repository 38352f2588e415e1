// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * Whether a block's thread ended before its stream did. Unless the flowgraph was stopped, it
 * threw: GNU Radio only logs that, and the flowgraph hangs or ends early.
 *
 * The receiver and the tuner can be asked at any time. Any other block asks in its own `stop()`.
 */
RFFI_API bool was_cut_off(gr::basic_block& block);

} // namespace gr::rffi
