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
    uint32_t signal_bits = 0; //!< SIGNAL, the bit sent first lowest.
    //! Likewise HT-SIG or VHT-SIG-A, if there is a good one. Training fields follow it.
    std::optional<uint64_t> later_signal_bits;
    int sample_count = legacy_data_field;
    int length_bytes = 0;
    float rate_mbps = 0;
    int mcs = -1;
    bool aggregated = false;

    const modulation* scheme = nullptr;
    pilot_values (*pilots)(int data_symbol) = legacy_pilots;
    int data_offset = legacy_data_field;
    int guard_samples = long_guard_samples;
    int symbol_count = 0;
    int bits_before_tail = 0;
    //! Legacy data symbols that were read to tell the format, in code order.
    int symbols_read = 0;
    std::array<soft_bit, 96> first_soft_bits;

    int samples_per_symbol() const { return fft_size + guard_samples; }
};

/*!
 * Reads SIGNAL (17.3.4) and, after a 6 Mb/s one, the two symbols that tell the formats apart. The
 * reader must be freshly trained. No header, however false, claims over `longest_burst_samples`.
 */
header read_header(symbol_reader& reader, viterbi& decoder, const sample_view& samples);

} // namespace gr::rffi::phy
