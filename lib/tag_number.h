// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pmt/pmt.h>

#include <cmath>
#include <optional>

namespace gr::rffi {

//! Nothing unless the value is a finite number, and not negative.
inline std::optional<double> tag_number(const pmt::pmt_t& value) {
    const double number = pmt::is_uint64(value)                           ? pmt::to_uint64(value)
                          : pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value)
                                                                          : NAN;
    return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

} // namespace gr::rffi
