// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "convolutional_code.h"
#include "symbol_kernels.h"

#include <vector>

namespace gr::rffi::phy {

class viterbi {
public:
    //! Reads `soft_bits_for(byte_count)` soft bits. Each byte has its earliest bit lowest.
    void decode(const soft_bit* soft, int byte_count, uint8_t* bytes);

private:
    std::vector<uint8_t> d_histories;
};

//! The textbook decoder: what `viterbi` is tested against, and what it runs where there is no SIMD.
void viterbi_reference(const soft_bit* soft, int byte_count, uint8_t* bytes);

} // namespace gr::rffi::phy
