// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel.h"

#include <gnuradio/rffi/measurements.h>

namespace gr::rffi::phy::dsss {

//! A burst's first 16 us, and what the rest of it has shown.
struct burst_start {
    static constexpr int chip_count = 176;

    //! From chip `lag` on, without the receiver's image and DC.
    const half_chips& received;
    int lag; //!< The response's mean delay, rounded.
    const chip_response& response;
    const chip_response& slope;
    planar chips;
    complex leak;                 //!< What the transmitter adds to each chip.
    float settled_rad_per_sample; //!< What `received` still has of the settled frequency.
    float noise;                  //!< In each half chip.
    float phase_wander;           //!< The variance that phase noise adds in one sample.
};

/*!
 * Sets the transient and the early droop, which are defined as for the `hardware` features, on the
 * 288 samples that an OFDM burst's stored preamble would cover. Sets nothing if the start is
 * missing or has another gain.
 */
void report_turn_on(const burst_start& start, measurements& out);

} // namespace gr::rffi::phy::dsss
