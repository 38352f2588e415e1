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
    //! Samples that `finish` may look at after the loss or the claimed end, whichever is first.
    static constexpr int overrun_samples = 64;

    //! Reads the headers, from at most `header_samples`. Returns the index of the claimed end.
    int64_t begin(const sample_view& samples, const detection& preamble);

    /*!
     * Whether a preamble that seems to start here is this burst's own HT-STF and HT-LTF, which a
     * long channel can make look like one. A real preamble there would have spoilt HT-SIG.
     */
    bool is_own_training(int64_t sample_index) const;

    //! What ends a burst early.
    struct cut {
        frame_outcome reason;
        int64_t damaged_from; //!< From this sample on, the burst may be harmed,
        int64_t lost_from;    //!< and from this one on it is not worth reading.
    };

    /*!
     * Fills `out` but for its time and preamble; there must be room for max_soft_burst_bytes. A
     * cut after the claimed end does nothing. An A-MPDU keeps its symbols before the loss.
     */
    void finish(const sample_view& samples, const cut& limit, soft_burst& out);

private:
    std::optional<sample_view> retrain_without_tones(const sample_view& samples, int64_t end);
    void read_data(const sample_view& samples, int symbol_count, soft_burst& out);

    symbol_reader d_reader;
    viterbi d_viterbi;
    tone_canceller d_canceller;
    detection d_preamble{};
    header d_header;
    bool d_suspects_tone = false;
};

} // namespace gr::rffi::phy
