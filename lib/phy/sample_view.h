// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>

namespace gr::rffi::phy {

using complex = std::complex<float>;

constexpr double two_pi = 6.283185307179586;

inline bool is_finite(complex z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
}

//! A stretch of the input, addressed by each sample's index in the whole stream.
struct sample_view {
    const complex* data = nullptr; //!< The sample with index `begin`.
    int64_t begin = 0;
    int64_t end = 0;

    const complex* at(int64_t index) const { return data + (index - begin); }

    bool holds(int64_t first, int64_t count) const {
        return first >= begin && first + count <= end;
    }

    //! The part of [first, last) that this view holds.
    sample_view slice(int64_t first, int64_t last) const {
        first = std::clamp(first, begin, end);
        return {at(first), first, std::clamp(last, first, end)};
    }

    //! Asks for the samples all at once. They were last touched by another core.
    void prefetch() const {
        for (int64_t n = 0; n < end - begin; n += 64 / sizeof(complex))
            __builtin_prefetch(data + n);
    }
};

//! The band around the channel, at a multiple of its rate. Indices count from the same instant.
struct wide_view {
    sample_view samples;
    int rate_multiple = 0; //!< 0 if there is no such input.
    double offset_hz = 0;  //!< Of its centre over the channel's.
};

} // namespace gr::rffi::phy
