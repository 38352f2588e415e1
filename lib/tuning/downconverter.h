// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace gr::rffi {

/*!
 * A mixer and a polyphase resampler. Output `m` is the filter centred on input `m * down / up`,
 * with zeros before the first input. It is the same bit for bit however the input is cut up.
 */
class downconverter {
public:
    using complex = std::complex<float>;

    //! Throws unless 0 < `up` <= `down` and `taps`, at `up` times the input's rate, are odd in
    //! count.
    downconverter(int up, int down, const std::vector<float>& taps, bool swap_iq);

    //! From the next input on, bring this frequency (within +-1, in cycles a sample) to 0.
    void tune(double frequency, float gain = 1);

    //! How many more inputs yield exactly `output_count` more outputs.
    int inputs_for(int output_count) const;

    //! How many outputs lie before the next input, but still wait for the filter's later half.
    int outputs_pending() const;

    //! Returns the number of outputs.
    int convert(const complex* in, int count, complex* out);

    //! What the kernels work on. Positions count in steps of 1 / `up` of an input sample.
    struct state {
        int up, down;
        int length;                //!< Of each phase of the filter: a whole number of vectors.
        std::vector<float> taps;   //!< Phase by phase, the oldest sample's tap first.
        std::vector<float> re, im; //!< `length` earlier samples, mixed, then the block under way.
        int64_t next_end;          //!< Of the next output's filter, from the start of the block.
    };

private:
    complex rotation(uint64_t sample_index) const;

    state d_state;
    const int d_reach;
    const bool d_swap_iq;
    uint64_t d_step = 0; //!< A whole turn is 2^64, so the phase never drifts.
    uint64_t d_block_start = 0;
    int d_filled = 0;
    std::vector<complex> d_rotations, d_padded;
};

} // namespace gr::rffi
