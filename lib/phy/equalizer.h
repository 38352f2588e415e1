// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "header.h"
#include "soft_burst.h"
#include "tone_canceller.h"

namespace gr::rffi::phy {

//! Takes one burst at a time from its preamble to soft bits.
class equalizer {
public:
    //! Samples that `finish` may look at after the usable or the claimed end, whichever is first.
    static constexpr int overrun_samples = 64;

    //! Reads the headers, from at most `header_samples`. Returns the index of the claimed end.
    int64_t begin(const sample_view& samples, const detection& preamble);

    /*!
     * Fills `out` but for its time and preamble; there must be room for max_soft_burst_bytes.
     * If the burst reaches past `usable_end`, it is lost for the given reason, though an A-MPDU
     * keeps the symbols before that.
     */
    void finish(const sample_view& samples, int64_t usable_end, frame_outcome reason_if_cut,
                soft_burst& out);

private:
    sample_view without_tones(const sample_view& samples, int64_t end);
    void read_data(const sample_view& samples, int symbol_count, soft_burst& out);

    symbol_reader d_reader;
    viterbi d_viterbi;
    tone_canceller d_canceller;
    detection d_preamble{};
    header d_header;
};

} // namespace gr::rffi::phy
