// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "demodulator.h"
#include "exchange.h"
#include "sample_store.h"
#include "timeline.h"

#include <deque>
#include <utility>

namespace gr::rffi::phy {

/*!
 * The third stage: decides where each burst ends, and has it demodulated and attributed.
 *
 * A burst stays open until the search has passed its end or found another preamble. So a false
 * header never hides the next frame, and no sample is demodulated for two bursts. The result does
 * not depend on how the input is cut up.
 *
 * Preambles come from the stages before, or from a family that searches for its own.
 */
class framer {
public:
    //! How many samples before a burst its demodulator gets to see.
    static constexpr int lookback_samples = 256;

    //! `times` must know of all the samples that `next` is given.
    explicit framer(timeline& times) : d_times(times) {}

    //! Writes the next burst, or returns false if that takes more input.
    bool next(stage_input& input, received_burst& out);

    //! Returns the first sample that it must be given again. It copies what it needs before that.
    int64_t release(const stage_input& input);

    //! Rises in power outside any burst, since the last call.
    int take_stray_count() { return std::exchange(d_stray_count, 0); }

private:
    struct open_burst {
        demodulator* family;
        detection start;
        std::optional<int64_t> claimed_end;
    };

    bool find_burst(stage_input& input, received_burst& out);
    void take_next(stage_input& input);
    //! No burst that is yet to be found needs a sample before this one.
    int64_t first_unsettled() const;
    sample_view open_samples(const stage_input& input, int64_t end);
    wide_view open_wide_samples(const stage_input& input, int64_t end);
    void close_burst(const stage_input& input, int64_t end, int64_t next_start,
                     received_burst& out);

    timeline& d_times;
    const std::unique_ptr<demodulator> d_detected = make_detected_family();
    const std::unique_ptr<searching_demodulator> d_searching = make_searching_family();
    flaw_finder d_flaws;
    exchange_follower d_exchanges;
    sample_store d_store, d_wide_store;
    std::optional<open_burst> d_open;
    std::deque<int64_t> d_rises; //!< Outside any burst, unless the search finds one there.
    int d_stray_count = 0;
    int64_t d_last_end = 0; //!< Of the last burst, as its headers claim.
    int64_t d_settled = 0;  //!< No burst that is yet to be opened starts before this.
};

} // namespace gr::rffi::phy
