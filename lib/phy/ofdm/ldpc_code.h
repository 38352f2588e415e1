// SPDX-License-Identifier: GPL-3.0-or-later
// The twelve LDPC codes (19.3.11.7), one codeword at a time. ldpc.h handles whole frames.
#pragma once

#include "symbol_kernels.h"

#include <vector>

namespace gr::rffi::phy {

//! A codeword is 24 blocks, data before parity. Each layer holds a block's length of parity checks.
struct ldpc_code {
    static constexpr int blocks = 24, max_block_bits = 81, max_layers = 12, max_edges = 88;

    //! For 648, 1296 or 1944 bits at the rate `code_period` / (`code_period` + 1).
    static const ldpc_code& of(int codeword_bits, int code_period);

    //! The layer's check n covers bit (n + shift) % block_bits of the block.
    struct edge {
        int block, shift;
    };
    int block_bits;
    std::vector<std::vector<edge>> layers;

    int data_blocks() const { return blocks - layers.size(); }
    int data_bits() const { return data_blocks() * block_bits; }
    int codeword_bits() const { return blocks * block_bits; }
    /*!
     * Taken off each message, since the least certainty overstates what bits know together. It
     * suits the noise at which the code begins to fail, which is less from the rate 3/4 up.
     */
    int message_offset() const { return layers.size() > 6 ? 2 : 1; }
};

//! A codeword's soft bits, of any size but -128, and room for a vector to overhang them.
using ldpc_word = std::array<soft_bit, ldpc_code::blocks * ldpc_code::max_block_bits + 32>;

// The decoder is layered min-sum: a check tells each bit the least certainty among its other bits.
//! Well under a bit's own limit of 127, or a saturated bit would forget what it had been told.
constexpr int ldpc_max_message = 31;
constexpr int ldpc_max_passes = 30;
//! A word is given up when this many passes in a row bring no new low in failed checks.
constexpr int ldpc_max_idle_passes = 8;

//! Fills in the parity bits, as +-max_soft_bit.
void add_parity(const ldpc_code& code, ldpc_word& word);

/*!
 * Replaces the data bits by decisions of +-max_soft_bit. True as soon as encoding them again
 * contradicts no parity bit, which for a word without errors is before the first pass.
 */
bool correct(const ldpc_code& code, ldpc_word& word);

//! The same two, a bit at a time: what they are tested against.
void add_parity_reference(const ldpc_code& code, ldpc_word& word);
bool correct_reference(const ldpc_code& code, ldpc_word& word);

} // namespace gr::rffi::phy
