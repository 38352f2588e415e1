// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "flaws.h"
#include "received_burst.h"

namespace gr::rffi::phy {

/*!
 * One family of modulations, as the framer sees it: takes one burst at a time from its samples to
 * its bytes. Each view starts `framer::lookback_samples` before the burst, and is as long as stated
 * here, except where the input is not. Its samples may be anything, NaN included.
 */
class demodulator {
public:
    //! Samples that `finish` gets after the loss or the claimed end, whichever is first.
    static constexpr int overrun_samples = 64;

    //! What ends a burst early. A cut after the claimed end does nothing.
    struct cut {
        frame_outcome reason;
        int64_t damaged_from; //!< From this sample on, the burst may be harmed,
        int64_t lost_from;    //!< and from this one on it is not worth reading.
    };

    virtual ~demodulator() = default;

    //! Samples from a burst's start that `begin` and `finish` both get.
    virtual int header_samples() const = 0;

    //! Reads the headers. Returns the index of the end that they claim.
    virtual int64_t begin(const sample_view& samples, const detection& start) = 0;

    //! Whether a preamble that seems to start here is a part of this burst.
    virtual bool is_own_training(int64_t sample_index) const = 0;

    //! Fills `out`, which comes empty, but for what the timeline knows. Takes the rate as 20 MS/s.
    virtual void finish(const sample_view& samples, const cut& limit, received_burst& out) = 0;

    //! For the burst just finished, with the same samples.
    virtual preamble_check check_preamble(const sample_view& samples,
                                          const frame_facts& facts) const = 0;
};

} // namespace gr::rffi::phy
