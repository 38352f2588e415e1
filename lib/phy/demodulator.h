// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detection.h"
#include "flaws.h"
#include "received_burst.h"

#include <memory>
#include <optional>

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

    //! A recorder's squelch may cut so many off a burst's start, and the burst still be found.
    static constexpr int squelched_samples = 192;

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
    virtual void finish(const sample_view& samples, const wide_view& wide, const cut& limit,
                        received_burst& out) = 0;

    //! For the burst just finished, with the same samples.
    virtual preamble_check check_preamble(const sample_view& samples,
                                          const frame_facts& facts) const = 0;

    //! Where the `preamble_samples` begin that tell this burst from any other.
    virtual int64_t first_identifying_sample(const frame_facts& facts) const = 0;
};

//! A family whose preambles show themselves only at their end, so that it must look back for them.
class searching_demodulator : public demodulator {
public:
    struct preamble {
        int64_t start, end;
    };

    /*!
     * Goes on until it has found a preamble, or has passed the input's next detection. False if it
     * must wait for samples first.
     */
    virtual bool search(const stage_input& input) = 0;
    //! The preamble that the search has stopped at, which began before `search_position()`.
    virtual std::optional<preamble> found() const = 0;
    virtual int64_t search_position() const = 0;
    //! No preamble that is yet to be found begins before this sample.
    virtual int64_t first_unsearched() const = 0;
    //! Lets the search go on. If that preamble `is_taken`, `begin` will be given its burst next.
    virtual void resume(bool is_taken) = 0;

    /*!
     * Whether that preamble is only a part of the open burst's payload. Comes after `begin`, with
     * the samples up to `overrun_samples` past the preamble.
     */
    virtual bool carries_found(const sample_view& samples) = 0;
};

//! For the bursts that the stages before the framer detect: OFDM.
std::unique_ptr<demodulator> make_detected_family();
//! 802.11b.
std::unique_ptr<searching_demodulator> make_searching_family();

} // namespace gr::rffi::phy
