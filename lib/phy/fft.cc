// SPDX-License-Identifier: GPL-3.0-or-later
#include "fft.h"

namespace gr::rffi::phy {
namespace {

complex* allocate(int size) {
    return reinterpret_cast<complex*>(fftwf_alloc_complex(size));
}

fftwf_plan plan(int size, complex* input, complex* output) {
    fftwf_make_planner_thread_safe();
    // A measured plan, and with it the rounding, would differ from run to run.
    return fftwf_plan_dft_1d(size, reinterpret_cast<fftwf_complex*>(input),
                             reinterpret_cast<fftwf_complex*>(output), FFTW_FORWARD, FFTW_ESTIMATE);
}

} // namespace

fft::fft(int size)
    : d_size(size), d_input(allocate(size), fftwf_free), d_output(allocate(size), fftwf_free),
      d_plan(plan(size, d_input.get(), d_output.get()), fftwf_destroy_plan) {}

} // namespace gr::rffi::phy
