// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ldpc.h"
#include "symbol_reader.h"
#include "viterbi.h"

#include <gnuradio/rffi/frame.h>

#include <optional>

namespace gr::rffi::phy {

constexpr int service_bits = 16;

//! What a burst's signal fields say. Times are in samples at 20 MS/s.
struct header : transmission {
    frame_format format = frame_format::legacy;
    //! Why there is no data field that we can read, if there is none.
    std::optional<frame_outcome> refusal;
    uint32_t signal_bits = 0; //!< SIGNAL, the bit sent first lowest.
    //! Likewise HT-SIG, VHT-SIG-A, HE-SIG-A or U-SIG, if there is a good one.
    std::optional<uint64_t> later_signal_bits;
    //! Reads the signal fields that lie past those of `read_header`. Until then it is refused.
    void (*read_rest)(header&, symbol_reader&, viterbi&, const sample_view&) = nullptr;
    int sample_count = legacy_data_field;
    int length_bytes = 0;
    float rate_mbps = 0;
    int mcs = -1;
    bool aggregated = false;

    const modulation* scheme = nullptr;
    std::optional<training_field> training; //!< A later format's own.
    //! By space-time stream. The second counts only with STBC.
    pilot_sequence pilots = {&numerology::legacy().pattern, 1}, second_pilots = pilots;
    int data_offset = legacy_data_field;
    int guard_samples = long_guard_samples;
    int symbol_count = 0;
    int last_segments = 4; //!< How much of the last symbol, or pair, is not padding.
    int bits_before_tail = 0;
    std::optional<ldpc_layout> codewords;
    //! Legacy data symbols that were read to tell the format, in code order.
    int symbols_read = 0;
    std::array<soft_bit, 96> first_soft_bits;

    int samples_per_symbol() const { return scheme->plan().window_samples + guard_samples; }
    //! Where the n-th data symbol's guard interval ends.
    int symbol_offset(int symbol) const {
        return data_offset + symbol * samples_per_symbol() + guard_samples;
    }
    int symbols_per_group() const { return 1 + stbc; }
};

/*!
 * Reads SIGNAL (17.3.4) and, after a 6 Mb/s one, the two symbols that tell the formats apart. The
 * reader must be freshly trained. No header, however false, claims over `longest_burst_samples`.
 */
header read_header(symbol_reader& reader, viterbi& decoder, const sample_view& samples);

} // namespace gr::rffi::phy
