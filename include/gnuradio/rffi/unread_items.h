// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * For a sink's `stop()`: the items on their way to its input 0, which `top_block::stop()` or
 * `unlock()` would drop. Directly behind the receiver these are all the frames that it has counted
 * and the sink has not taken. There are none if the sink ended by itself or with its input.
 */
RFFI_API std::vector<char> unread_items(gr::block& sink);

} // namespace gr::rffi
