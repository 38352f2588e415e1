// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/simd.h>

#include "phy/instruction_sets.h"

#include <stdexcept>

namespace gr::rffi {

std::string limit_simd(const std::string& name) {
    hwy::DisableTargets(0);
    // The best target has the lowest bit.
    for (const int64_t target : phy::instruction_sets())
        if (name.empty() || name == hwy::TargetName(target)) {
            hwy::DisableTargets(target - 1);
            return hwy::TargetName(target);
        }
    throw std::invalid_argument("this processor has no instruction set named " + name);
}

} // namespace gr::rffi
