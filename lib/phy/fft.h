// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sample_view.h"

#include <fftw3.h>

#include <memory>
#include <type_traits>

namespace gr::rffi::phy {

//! A forward, unnormalised FFT with its own input and output arrays.
class fft {
public:
    explicit fft(int size);

    int size() const { return d_size; }
    complex* input() { return d_input.get(); }

    //! Leaves the input as it is. The result lasts until the next call.
    const complex* transform() {
        fftwf_execute(d_plan.get());
        return d_output.get();
    }

private:
    using array = std::unique_ptr<complex[], decltype(&fftwf_free)>;

    int d_size;
    array d_input;
    array d_output;
    std::unique_ptr<std::remove_pointer_t<fftwf_plan>, decltype(&fftwf_destroy_plan)> d_plan;
};

} // namespace gr::rffi::phy
