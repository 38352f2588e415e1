// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <limits>

namespace gr::rffi::phy {

/*!
 * What the synchronisers tell the stages after them. No later detection lies before this one, so
 * each also says which samples may be let go.
 */
struct detection {
    enum kind : uint32_t {
        nothing,  //!< Only reports how far the search has come.
        energy,   //!< The power rose just before here, with or without a preamble.
        training, //!< A burst's short training field begins here.
    };
    static constexpr int64_t end_of_input = std::numeric_limits<int64_t>::max() / 2;

    int64_t sample_index;
    float cfo_rad_per_sample;
    kind found;
};

} // namespace gr::rffi::phy
