// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sample_view.h"

namespace gr::rffi::phy {

/*!
 * What the synchronisers tell the stages after them. No later burst starts before this sample, so
 * each also says which samples may be let go.
 */
struct detection {
    enum kind : uint32_t {
        nothing,      //!< Only reports how far the search has come.
        energy,       //!< The power rose just before here, with or without a preamble.
        training,     //!< A burst's training field begins here.
        end_of_input, //!< This is the first sample that will never come.
    };

    int64_t sample_index;
    float cfo_rad_per_sample;
    kind found;
};

//! What a stage after the search has at hand. The stage advances `next` past what it has dealt
//! with.
struct stage_input {
    sample_view samples;
    const detection* next;
    const detection* end; //!< After at least one detection.
    wide_view wide = {};  //!< It covers at least the time that `samples` do.

    //! Whether every sample that will ever come before `index` has come.
    bool reaches(int64_t index) const {
        const detection& last = end[-1];
        return samples.end >= index ||
               (last.found == detection::end_of_input && samples.end >= last.sample_index);
    }
};

} // namespace gr::rffi::phy
