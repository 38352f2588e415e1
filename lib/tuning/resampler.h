// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/planar.h"

#include <cstdint>
#include <vector>

namespace gr::rffi {

constexpr int widest_vector = 16;

using phy::planar;

/*!
 * A polyphase filter that lowers the rate. Output `m` is the filter centred on input
 * `m * down / up`, with zeros before the first input. It is the same bit for bit however the input
 * is cut up. A half-band filter, whose every other tap is 0, takes a third of the time.
 */
class resampler {
public:
    static constexpr int most_inputs = 1024;

    //! Throws unless 0 < `up` <= `down` and `taps`, at `up` times the input's rate, are odd in
    //! count.
    resampler(int up, int down, const std::vector<float>& taps);

    //! Where the next inputs go: `most_inputs`, and a vector that may be overwritten.
    planar room() { return {&d_state.re[d_state.length], &d_state.im[d_state.length]}; }

    //! Takes `count` inputs from `room`, and returns the number of outputs. It may write a vector
    //! past them.
    int run(int count, planar out);

    //! How many more inputs yield exactly `output_count` more outputs.
    int64_t inputs_for(int64_t output_count) const;

    //! What the kernels work on.
    struct state {
        int up, down;
        int length;                //!< Of each phase of the filter.
        std::vector<float> taps;   //!< Phase by phase, the oldest sample's tap first.
        std::vector<float> re, im; //!< `length` earlier samples, then the new ones.
        //! Of the next output's filter, from the first new sample, in steps of 1 / `up` of a
        //! sample.
        int64_t next_end;
    };

private:
    const bool d_is_half_band;
    state d_state;
};

} // namespace gr::rffi
