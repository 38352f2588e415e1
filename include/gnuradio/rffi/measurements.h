// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <limits>

// Every measurement's name, once, in the order of a row's columns. docs/features.md gives their
// units and meanings.
// clang-format off
#define RFFI_MEASUREMENTS(each)                                                                 \
    each(frame_cfo_hz)            each(frame_cfo_error_hz)                                      \
    each(clock_ppm)               each(clock_error_ppm)                                         \
    each(frame_image_re)          each(frame_image_im)          each(frame_image_error)         \
    each(frame_image_slope_re)    each(frame_image_slope_im)    each(frame_image_slope_error)   \
    each(frame_leak_re)           each(frame_leak_im)           each(frame_leak_error)          \
    each(frame_compression_re)    each(frame_compression_im)    each(frame_compression_error)   \
    each(frame_droop_db)          each(frame_droop_error_db)                                    \
    each(frame_early_droop_db)    each(frame_early_droop_error_db)                              \
    each(frame_transient_16_hz)   each(frame_transient_16_error_hz)                             \
    each(frame_transient_48_hz)   each(frame_transient_48_error_hz)                             \
    each(frame_transient_80_hz)   each(frame_transient_80_error_hz)                             \
    each(frame_transient_120_hz)  each(frame_transient_120_error_hz)                            \
    each(frame_transient_160_hz)  each(frame_transient_160_error_hz)                            \
    each(frame_ramp_db)           each(frame_ramp_error_db)                                     \
    each(phase_noise_deg)         each(phase_noise_error_deg)                                   \
    each(symbol_delay_samples)    each(symbol_delay_error_samples)                              \
    each(frame_chain_mix)         each(frame_chain_mix_error)                                   \
    each(frame_edge_leak)         each(frame_edge_leak_error)                                   \
    each(receiver_image_re)       each(receiver_image_im)       each(receiver_image_error)      \
    each(receiver_dc_re)          each(receiver_dc_im)          each(receiver_dc_error)         \
    each(frame_image_coupling_re) each(frame_image_coupling_im)                                 \
    each(frame_misfit_db)                                                                       \
    each(dsss_gain_1)  each(dsss_gain_2)  each(dsss_gain_3)  each(dsss_gain_4)                  \
    each(dsss_gain_5)  each(dsss_gain_6)  each(dsss_gain_7)  each(dsss_gain_8)                  \
    each(dsss_gain_9)  each(dsss_gain_10) each(dsss_gain_11) each(dsss_gain_12)                 \
    each(dsss_gain_13)
// clang-format on

namespace gr::rffi {

/*!
 * What a whole frame shows of the radios that sent and heard it. An error is the standard error of
 * its value, or of each of a complex value's parts. What was not measured is NaN.
 *
 * For 802.11b, `frame_transient_N_hz` and `frame_early_droop_db` stand in for the preamble's, and
 * image and leak may be turned by a phase that the standard leaves free. Clipping passes for
 * compression, and widens its error. These describe the receiver or the circumstances:
 *
 * - `receiver_image`, `receiver_dc`: the receiver's own.
 * - `frame_image_coupling`: near zero CFO, a frame cannot part the two images. If the receiver's is
 *   known to be r, add coupling * (r - `receiver_image`) to `frame_image`.
 * - `frame_misfit_db`: the unexplained power, relative to the signal's.
 * - `frame_chain_mix`: under 0.3 for one chain, and about 1 for several. Their mixture depends on
 *   the place, so the image's error widens, and the leak's is 0.1, which means unknown.
 * - `frame_edge_leak`: a carrier at the channel's edge, which marks half of a 40 MHz duplicate.
 *   That has another image, leak and compression, so their errors widen. A duplicate whose leak is
 *   lost in the noise goes unnoticed.
 * - `dsss_gain_1` to `_13`: the amplitudes, in the samples' units, with which an 802.11b frame
 *   arrives at every 1.25 MHz from -7.5 to 7.5 MHz. They show the sender's place, which for other
 *   formats the preamble does.
 */
struct measurements {
#define RFFI_MEMBER(name) float name = std::numeric_limits<float>::quiet_NaN();
    RFFI_MEASUREMENTS(RFFI_MEMBER)
#undef RFFI_MEMBER
};

struct measurement_field {
    const char* name;
    float measurements::*member;
};

#define RFFI_FIELD(name) measurement_field{#name, &measurements::name},
inline constexpr std::array measurement_fields = {RFFI_MEASUREMENTS(RFFI_FIELD)};
#undef RFFI_FIELD
#undef RFFI_MEASUREMENTS

} // namespace gr::rffi
