// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/api.h>

namespace gr::rffi {

/*!
 * Keeps the receiver from using any instruction set better than the named one ("AVX2", "SSE4",
 * ...), to measure or test what a lesser processor would do. Returns the one now in use. An empty
 * name lifts the limit; a name that this processor lacks throws std::invalid_argument.
 */
RFFI_API std::string limit_simd(const std::string& name);

} // namespace gr::rffi
