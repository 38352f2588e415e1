// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/attributes.h>

#include <cstdint>
#include <map>
#include <string>

#ifdef gnuradio_rffi_EXPORTS
#define RFFI_API __GR_ATTR_EXPORT
#else
#define RFFI_API __GR_ATTR_IMPORT
#endif

namespace gr::rffi {

//! Running totals by name. Every block's `counters()` may be called while the flowgraph runs.
using counter_map = std::map<std::string, uint64_t>;

} // namespace gr::rffi
