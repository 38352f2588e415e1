// SPDX-License-Identifier: GPL-3.0-or-later
// Decoders for the rate-1/2, 64-state convolutional code (17.3.5.6).
#pragma once

#include "kernels.h"

#include <vector>

namespace gr::rffi::phy {

constexpr int tail_bits = 6;

//! The code's two output bits, A in bit 1 and B in bit 0, for a register with its newest bit
//! lowest.
constexpr unsigned code_bits(unsigned shift_register) {
    return __builtin_parity(shift_register & 0155) << 1 | __builtin_parity(shift_register & 0117);
}

//! With these two zeros before a message and the tail after it, the trellis is whole bytes long.
constexpr int lead_bits = 2;
constexpr int lead_soft_bits = 2 * lead_bits;

constexpr int soft_bits_for(int byte_count) {
    return 2 * (lead_bits + 8 * byte_count + tail_bits);
}

class viterbi {
public:
    /*!
     * Decodes bytes, earliest bit lowest, from `soft_bits_for(byte_count)` soft bits A, B, A, B,
     * ... within +-max_soft_bit: those of the lead, of the bytes and of the tail.
     */
    void decode(const soft_bit* soft, int byte_count, uint8_t* bytes);

private:
    std::vector<uint8_t> d_histories;
};

//! The textbook decoder: what `viterbi` is tested against, and what it runs where there is no SIMD.
void viterbi_reference(const soft_bit* soft, int byte_count, uint8_t* bytes);

} // namespace gr::rffi::phy
