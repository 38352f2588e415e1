// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <hwy/targets.h>

#include <vector>

namespace gr::rffi::phy {

//! Highway's targets that the kernels were compiled for and this processor runs, the best first.
inline std::vector<int64_t> instruction_sets() {
    // A lone target is called without asking. Highway 1.0.3 would deny NEON where AES is lacking.
    if (HWY_TARGETS == HWY_STATIC_TARGET)
        return {HWY_STATIC_TARGET};
    return hwy::SupportedAndGeneratedTargets();
}

} // namespace gr::rffi::phy
