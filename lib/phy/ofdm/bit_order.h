// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "symbol_kernels.h"

#include <vector>

namespace gr::rffi::phy {

//! A fixed rearrangement of one symbol's soft bits.
struct bit_order {
    static constexpr int block_bits = 16;  //!< What one shuffle instruction can choose from.
    static constexpr int run_bits = 256;   //!< Four of the widest vectors.
    static constexpr int most_blocks = 32; //!< With more, picking bit by bit is faster.
    static constexpr int none = -1;

    bit_order() = default;
    //! For each output, the index of its input, or `none` for a 0.
    explicit bit_order(std::vector<int16_t> sources);

    //! It may read up to the end of the last input's block.
    void apply(const soft_bit* in, soft_bit* out) const;

    //! For a run of outputs and a block of inputs: where in the block each lies, else `none`.
    struct alignas(64) picks : std::array<soft_bit, run_bits> {};

    std::vector<int16_t> sources;
    int block_count = 0;
    std::vector<picks> by_run_and_block;
};

//! The same where each subcarrier's bits stay together, which lets four move at once.
struct tone_order {
    static constexpr int max_bin_count = 1024, max_bits = 12, overrun_bits = 3;

    int bin_count = 0; //!< A multiple of 64.
    int bits_per_bin = 0;
    std::vector<int16_t> bins; //!< In the order of the output.

    //! `in` is as from `demap`, in room for `max_bits`. It may write `overrun_bits` too many.
    void apply(const soft_bit* in, soft_bit* out) const;
};

} // namespace gr::rffi::phy
