// SPDX-License-Identifier: GPL-3.0-or-later
// Digests that datasets store, so they must never change. They tell copies, not forgeries.
#pragma once

#include "sample_view.h"

#include <cstring>

namespace gr::rffi::phy {

inline uint64_t digest_with(uint64_t digest, uint64_t word) {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    digest = (digest ^ word) * golden_ratio;
    return digest ^ digest >> 32;
}

inline uint64_t digest_of(const sample_view& samples) {
    uint64_t digest = samples.end - samples.begin;
    for (int64_t index = samples.begin; index < samples.end; ++index) {
        uint64_t bits;
        std::memcpy(&bits, samples.at(index), sizeof bits);
        digest = digest_with(digest, bits);
    }
    return digest;
}

} // namespace gr::rffi::phy
