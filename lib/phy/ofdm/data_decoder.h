// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "code_inverter.h"
#include "header.h"
#include "phy/received_burst.h"

namespace gr::rffi::phy {

//! What went into a burst's modulator, as far as it was decoded.
struct sent_data {
    //! The data field as it went into the convolutional encoder, and `overrun_bytes` more,
    const uint8_t* data_bits;
    const soft_bit* code_bits; //!< or else as it came out of LDPC, as +-1.
    int symbol_count;

    static constexpr int overrun_bytes = 8;
};

//! Takes a data field of any format from its symbols to its PSDU.
class data_decoder {
public:
    //! Reads the first `symbol_count` symbols, with a reader that knows their channel.
    void decode(symbol_reader& reader, viterbi& decoder, const sample_view& samples,
                const header& h, int symbol_count, received_burst& out);

    //! For the field just decoded, and no more than so many symbols. Lasts until the next call.
    sent_data recall(const header& h, int most_symbols);

private:
    soft_bit* read_symbols(symbol_reader& reader, const sample_view& samples, const header& h,
                           soft_bit* next);
    void decode_convolutional(symbol_reader& reader, viterbi& decoder, const sample_view& samples,
                              const header& h);
    void decode_ldpc(symbol_reader& reader, const sample_view& samples, const header& h);

    code_inverter d_inverter;
    int d_symbol_count = 0;
    std::vector<soft_bit> d_soft_bits;
    std::vector<uint8_t> d_scrambled; // SERVICE and the PSDU, as they were sent.
};

} // namespace gr::rffi::phy
