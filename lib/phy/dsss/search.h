// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "kernels.h"

#include "phy/detection.h"

namespace gr::rffi::phy::dsss {

//! A preamble that the search has found.
struct arrival {
    int64_t sample_index; //!< Of the first chip by way of the strongest path, to about a sample.
    float cfo_rad_per_sample;
    preamble sent;

    int64_t end() const { return sample_index + sent.symbol_count() * barker_samples; }
};

/*!
 * Finds 802.11b preambles by a glance at the input every 80 us. Even a short preamble and its
 * header are 96 us of Barker symbols, so one glance falls within them. Only if that shows such
 * symbols are the bits around it read, for the end of a SYNC field and an SFD.
 *
 * Scale, DC and CFO up to 400 kHz do not matter. Zeros give nothing; NaN and infinity hide only a
 * preamble that they fall into. The result does not depend on how the input is cut up.
 */
class preamble_search {
public:
    static constexpr int stride_samples = 1600;
    //! How far from `position()` an arrival, and the samples that the search reads, can lie.
    static constexpr int lookbehind_samples = 3600, lookahead_samples = 1280;

    /*!
     * Goes on until it has found a preamble, or has passed the input's next detection. False if it
     * must wait for samples first. Those that the input will never have count as silence.
     */
    bool advance(const stage_input& input);

    //! The preamble that it has stopped at, which began before `position()`.
    const std::optional<arrival>& found() const { return d_found; }
    void resume();

    //! Where the present glance ends.
    int64_t position() const { return d_position; }

private:
    bool shows_barker_symbols(const sample_view& samples);
    std::optional<arrival> find_preamble(const sample_view& samples);

    std::optional<arrival> d_found;
    int64_t d_position = stride_samples / 2;
    delay_profile d_profile{};
    int64_t d_last_delimiter_end = 0;
};

} // namespace gr::rffi::phy::dsss
