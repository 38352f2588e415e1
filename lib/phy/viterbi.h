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

//! How many soft bits `viterbi::decode` reads. Those after the tail's may hold anything.
constexpr int soft_bits_read(int bit_count) {
    return 2 * ((bit_count + tail_bits + 7) / 8 * 8);
}

class viterbi {
public:
    /*!
     * Decodes `bit_count` bits that a zero tail follows, from soft bits A, B, A, B, ... within
     * +-max_soft_bit. They are packed into `bytes`, earliest in the lowest bit.
     */
    void decode(const soft_bit* soft, int bit_count, uint8_t* bytes);

private:
    std::vector<uint16_t> d_decisions;
};

//! The textbook decoder: what `viterbi` is tested against, and what it runs where there is no SIMD.
void viterbi_reference(const soft_bit* soft, int bit_count, uint8_t* bytes);

} // namespace gr::rffi::phy
