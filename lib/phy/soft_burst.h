// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "kernels.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

//! A burst between equalizer and decoder. Its soft bits follow it in memory, in code order.
struct alignas(8) soft_burst {
    //! `outcome` is the one to report for all but good MPDUs.
    frame_facts facts;
    int32_t psdu_bytes;     //!< How many the soft bits carry; 0 if there are none.
    int32_t soft_bit_count; //!< A multiple of the alignment.
    int32_t code_period;
    bool aggregated;

    soft_bit* soft_bits() { return reinterpret_cast<soft_bit*>(this + 1); }
    const soft_bit* soft_bits() const { return reinterpret_cast<const soft_bit*>(this + 1); }
    int size_bytes() const { return sizeof(*this) + soft_bit_count; }
};

//! MCS 7 with the short guard interval carries 260 bits, of two soft bits each, in 72 samples.
constexpr int max_soft_burst_bytes = sizeof(soft_burst) + (longest_burst_samples / 72 + 1) * 520;

} // namespace gr::rffi::phy
