// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ofdm.h"
#include "phy/detection.h"

#include <optional>

namespace gr::rffi::phy {

/*!
 * The second stage. Confirms a short training field by the two long symbols after it (17.3.3), and
 * gives the burst's start along its first path, and its finer CFO. A field is dropped if the
 * samples are zero or NaN, if the input lacks some of the stored preamble, or if its burst was
 * found before.
 */
class long_training_detector {
public:
    long_training_detector();

    //! One detection for each that it takes, or nothing if that needs more input.
    std::optional<detection> next(stage_input& input);

    //! The first sample that it must be given again.
    int64_t first_needed() const { return d_progress; }

private:
    std::optional<detection> confirm(const sample_view& samples, const detection& rough);

    int64_t d_progress = 0;
    std::array<complex, fft_size> d_long_symbol; // Of unit energy.
    std::optional<int64_t> d_last_start;
};

} // namespace gr::rffi::phy
