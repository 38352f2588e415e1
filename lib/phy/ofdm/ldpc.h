// SPDX-License-Identifier: GPL-3.0-or-later
// The LDPC code of a whole frame: its codewords, shortened, punctured and repeated (19.3.11.7.5).
#pragma once

#include "symbol_kernels.h"

namespace gr::rffi::phy {

/*!
 * How a frame's data bits are spread over codewords. The formats differ only in the arguments:
 *
 *   HT       data_bits is SERVICE and the PSDU; coded_bits fills the fewest symbols that hold them.
 *   VHT      both fill the frame's symbols, less the extra one if the header announces it.
 *   HE, EHT  both end with the last symbol's segments, less the extra one likewise.
 *
 * Then, if there is an extra symbol or segment, `extend_to` the coded bits that include it. With
 * STBC, symbols count in pairs.
 */
class ldpc_layout {
public:
    //! N_pld > 0, and N_avbits >= N_pld / R at the rate R = `code_period` / (`code_period` + 1).
    ldpc_layout(int code_period, int data_bits, int coded_bits);

    //! Whether so much is punctured that a transmitter must extend the frame. HT does not signal
    //! it.
    bool needs_extension() const;
    void extend_to(int coded_bits) { d_coded_bits = coded_bits; }

    int code_period() const { return d_code_period; }
    int data_bits() const { return d_data_bits; }
    int coded_bits() const { return d_coded_bits; }
    int codeword_count() const { return d_codeword_count; }
    int codeword_bits() const { return d_codeword_bits; }

    // Over all codewords.
    int shortened_bits() const;
    int punctured_bits() const;
    int repeated_bits() const;

private:
    int parity_bits() const { return d_codeword_count * d_codeword_bits / (d_code_period + 1); }

    int d_code_period, d_data_bits, d_coded_bits, d_codeword_count, d_codeword_bits;
};

/*!
 * Reads `coded_bits()` soft bits in the order in which they were sent, with no lead or tail, and
 * writes (`data_bits()` + 7) / 8 bytes, still scrambled, each with its earliest bit lowest.
 *
 * Returns how many codewords could not be corrected. Their bits are best guesses, and the rest of
 * an aggregate is unharmed. The decoder is tuned for a typical soft bit of about 12.
 */
int ldpc_decode(const ldpc_layout& layout, const soft_bit* soft, uint8_t* bytes);

//! The reverse, which writes +-max_soft_bit.
void ldpc_encode(const ldpc_layout& layout, const uint8_t* bytes, soft_bit* soft);

} // namespace gr::rffi::phy
