// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "resampler.h"

#include <gnuradio/rffi/channel_filter.h>

#include <complex>

namespace gr::rffi {

//! A mixer, then any number of resamplers. As with those, the cuts of the input change no bit.
class downconverter {
public:
    using complex = std::complex<float>;

    downconverter(const std::vector<channel_filter::stage>& stages, bool swap_iq);

    //! From the next input on, bring this frequency (within +-1, in cycles a sample) to 0.
    void tune(double frequency, float gain = 1);

    //! There are `up` outputs for `down` inputs.
    int64_t up() const { return d_up; }
    int64_t down() const { return d_down; }

    //! How many more inputs yield exactly `output_count` more outputs.
    int inputs_for(int output_count) const;

    //! How many outputs lie before the next input, but still wait for the filters' later halves.
    int outputs_pending() const;

    //! Returns the number of outputs.
    int convert(const complex* in, int count, complex* out);

private:
    complex rotation(uint64_t sample_index) const;
    planar room_of(size_t stage);

    std::vector<resampler> d_stages;
    const bool d_swap_iq;
    int64_t d_up = 1, d_down = 1;
    int64_t d_lead = 0;  //!< Of the next input over the next output, in 1 / `up` of an input.
    uint64_t d_step = 0; //!< A whole turn is 2^64, so the phase never drifts.
    uint64_t d_sample_index = 0;
    std::vector<complex> d_rotations, d_padded;
    std::vector<float> d_last_re, d_last_im;
};

} // namespace gr::rffi
