// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_reader.h"
#include "viterbi.h"

#include <gnuradio/rffi/frame.h>

#include <optional>

namespace gr::rffi::phy {

constexpr int service_bits = 16;

//! What a burst's signal fields say.
struct header {
    frame_format format = frame_format::legacy;
    //! Why there is no data field that we can read, if there is none.
    std::optional<frame_outcome> refusal;
    int sample_count = legacy_data_field;
    int length_bytes = 0;
    float rate_mbps = 0;
    int mcs = -1;
    bool aggregated = false;

    const modulation* scheme = nullptr;
    int data_offset = legacy_data_field;
    int guard_samples = long_guard_samples;
    int symbol_count = 0;
    //! Legacy data symbols that were read to tell the format, in code order.
    int symbols_read = 0;
    std::array<soft_bit, 96> first_soft_bits;

    int samples_per_symbol() const { return fft_size + guard_samples; }
};

//! Samples from a burst's start that `read_header` may look at.
constexpr int header_samples = ht_long_training_field;

/*!
 * Reads SIGNAL (17.3.4) and, after a 6 Mb/s one, the two symbols that tell the formats apart. The
 * reader must be freshly trained. No header, however false, claims over `longest_burst_samples`.
 */
header read_header(symbol_reader& reader, viterbi& decoder, const sample_view& samples);

} // namespace gr::rffi::phy
