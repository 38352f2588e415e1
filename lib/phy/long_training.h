// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "sample_view.h"

#include <optional>

namespace gr::rffi::phy {

//! Confirms a short training field by the two long symbols after it (17.3.3), and times the burst.
class long_training_detector {
public:
    //! The exact start is at most this much before the rough one.
    static constexpr int max_correction = 80;
    //! Samples needed after the rough start.
    static constexpr int lookahead = 384;

    long_training_detector();

    /*!
     * The burst's start along its first path, and its finer CFO. Nothing if the long symbols are
     * not there, if the samples are zero, NaN or missing, or if this burst was found before.
     */
    std::optional<detection> confirm(const sample_view& samples, const detection& rough);

private:
    std::array<complex, fft_size> d_long_symbol; // Of unit energy.
    std::optional<int64_t> d_last_start;
};

} // namespace gr::rffi::phy
