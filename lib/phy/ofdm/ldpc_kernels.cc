// SPDX-License-Identifier: GPL-3.0-or-later
// A layer's checks are worked on side by side, one in each lane. Every block is stored twice in a
// row, so that reading it with a cyclic shift is one unaligned load.
//
// Here a negative number stands for a 1, so that the sign of an exclusive or is the parity.
#include "ldpc_code.h"

#include <climits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/ldpc_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Blocks of 27, 54 and 81 bits fill 32 lanes well, and 64 badly.
constexpr hn::CappedTag<int8_t, 32> d;
constexpr hn::RebindToUnsigned<decltype(d)> unsigned_d;
constexpr int lanes = hn::MaxLanes(d);
constexpr int padded_block_bits = 96;
using beliefs = hn::Vec<decltype(d)>;
using magnitudes = hn::Vec<decltype(unsigned_d)>;
using padded_block = int8_t[padded_block_bits];

//! What is believed of each bit of a block.
template <int size>
class cyclic_block {
public:
    //! Bit (n + shift) % size is at [n].
    HWY_INLINE const int8_t* shifted(int shift) const {
        return d_twice + shift - d_shift + (shift < d_shift ? size : 0);
    }

    //! The reverse. The last vector goes first, so that what overhangs the block is overwritten.
    template <typename Function>
    HWY_INLINE void assign(int shift, Function vector_at) {
        d_shift = shift;
#pragma GCC unroll 3
        for (int n = (size - 1) / lanes * lanes; n >= 0; n -= lanes) {
            const beliefs values = vector_at(n);
            hn::Store(values, d, d_twice + n);
            hn::StoreU(values, d, d_twice + size + n);
        }
    }

private:
    alignas(32) int8_t d_twice[2 * padded_block_bits];
    int d_shift;
};

HWY_INLINE beliefs decide(beliefs values) {
    return hn::IfThenElse(values < hn::Zero(d), hn::Set(d, max_soft_bit),
                          hn::Set(d, -max_soft_bit));
}

HWY_INLINE magnitudes magnitude(beliefs values) {
    return hn::BitCast(unsigned_d, hn::Abs(values));
}

//! What a vector of checks has heard from their bits.
struct check_summary {
    magnitudes least, second_least;
    beliefs parity, syndrome;

    HWY_INLINE check_summary() {
        least = second_least = hn::Set(unsigned_d, ldpc_max_message);
        parity = syndrome = hn::Zero(d);
    }

    HWY_INLINE void hear(beliefs bit) {
        second_least = hn::Min(second_least, hn::Max(least, magnitude(bit)));
        least = hn::Min(least, magnitude(bit));
        parity = hn::Xor(parity, bit);
    }

    HWY_INLINE beliefs message_to(beliefs bit, magnitudes offset) const {
        const magnitudes others = hn::IfThenElse(magnitude(bit) == least, second_least, least);
        const beliefs strength = hn::BitCast(d, hn::SaturatedSub(others, offset));
        return hn::IfThenElse(hn::Xor(parity, bit) < hn::Zero(d), hn::Neg(strength), strength);
    }
};

//! A codeword of blocks of `size` bits.
template <int size>
class cyclic_word {
public:
    HWY_INLINE cyclic_word(const ldpc_code& code, const soft_bit* soft, int block_count)
        : d_code(code) {
        for (int block = 0; block < block_count; ++block, soft += size)
            d_blocks[block].assign(0, [&](int n) { return hn::Neg(hn::LoadU(d, soft + n)); });
    }

    HWY_INLINE void write_data(soft_bit* soft) const {
        for (int block = 0, end = d_code.data_blocks(); block < end; ++block) {
            const int8_t* believed = d_blocks[block].shifted(0);
            for (int n = 0; n < size; n += lanes)
                hn::StoreU(decide(hn::LoadU(d, believed + n)), d, soft + block * size + n);
        }
    }

    HWY_INLINE void write_parity(soft_bit* soft) const {
        encode([&](int block, int n, beliefs parity) {
            hn::StoreU(decide(parity), d, soft + block * size + n);
        });
    }

    bool is_codeword() const {
        beliefs contradictions = hn::Zero(d);
        encode([&](int block, int n, beliefs parity) {
            const beliefs believed = hn::LoadU(d, d_blocks[block].shifted(0) + n);
            const auto is_known = hn::And(hn::FirstN(d, size - n), believed != hn::Zero(d));
            contradictions =
                hn::Or(contradictions, hn::IfThenElseZero(is_known, hn::Xor(believed, parity)));
        });
        return hn::AllFalse(d, contradictions < hn::Zero(d));
    }

    //! True if it ends at a codeword.
    bool pass_messages() {
        alignas(32) padded_block messages[ldpc_code::max_edges] = {};
        int fewest_failed = INT_MAX, best_pass = 0;
        for (int pass = 0; pass < ldpc_max_passes && pass <= best_pass + ldpc_max_idle_passes;
             ++pass) {
            int failed_checks = 0, edge = 0;
            for (const auto& layer : d_code.layers) {
                failed_checks += update(layer.data(), layer.size(), messages + edge);
                edge += layer.size();
            }
            if (is_codeword())
                return true;
            if (failed_checks < fewest_failed) {
                fewest_failed = failed_checks;
                best_pass = pass;
            }
        }
        return false;
    }

private:
    static constexpr int vectors = (size + lanes - 1) / lanes;

    //! Calls `use(block, n, parity)` with the parity bits that the data blocks' signs call for.
    template <typename Function>
    HWY_INLINE void encode(Function use) const {
        const int first = d_code.data_blocks(), layers = d_code.layers.size();
        beliefs running_sums[ldpc_code::max_layers][vectors], sums[vectors];
        for (beliefs& sum : sums)
            sum = hn::Zero(d);
        for (int layer = 0; layer < layers; ++layer) {
            for (const auto* edge = d_code.layers[layer].data(); edge->block < first; ++edge) {
                const int8_t* believed = d_blocks[edge->block].shifted(edge->shift);
                for (int v = 0; v < vectors; ++v)
                    sums[v] = hn::Xor(sums[v], hn::LoadU(d, believed + v * lanes));
            }
            for (int v = 0; v < vectors; ++v)
                running_sums[layer][v] = sums[v];
        }
        // In the sum of all layers, every parity block but the first cancels.
        cyclic_block<size> total;
        total.assign(0, [&](int n) { return sums[n / lanes]; });
        for (int v = 0; v < vectors; ++v)
            use(first, v * lanes, sums[v]);
        for (int layer = 0; layer < layers - 1; ++layer)
            for (int v = 0; v < vectors; ++v) {
                const beliefs parity =
                    hn::Xor(running_sums[layer][v], hn::LoadU(d, total.shifted(1) + v * lanes));
                use(first + 1 + layer, v * lanes,
                    layer < layers / 2 ? parity : hn::Xor(parity, sums[v]));
            }
    }

    //! Renews a layer's `messages`, and the beliefs with them. Returns how many checks had failed.
    HWY_INLINE int update(const ldpc_code::edge* edges, int degree, padded_block* messages) {
        // Between the two loops, `messages` holds what each bit was told by all its other checks.
        check_summary checks[vectors];
        for (int i = 0; i < degree; ++i) {
            const int8_t* believed = d_blocks[edges[i].block].shifted(edges[i].shift);
#pragma GCC unroll 3
            for (int n = 0; n < size; n += lanes) {
                const beliefs belief = hn::LoadU(d, believed + n);
                const beliefs bit = hn::SaturatedSub(belief, hn::Load(d, messages[i] + n));
                hn::Store(bit, d, messages[i] + n);
                checks[n / lanes].hear(bit);
                checks[n / lanes].syndrome = hn::Xor(checks[n / lanes].syndrome, belief);
            }
        }
        const magnitudes offset = hn::Set(unsigned_d, d_code.message_offset());
        for (int i = 0; i < degree; ++i)
            d_blocks[edges[i].block].assign(edges[i].shift, [&](int n) {
                const beliefs bit = hn::Load(d, messages[i] + n);
                const beliefs message = checks[n / lanes].message_to(bit, offset);
                hn::Store(message, d, messages[i] + n);
                return hn::SaturatedAdd(bit, message);
            });
        int failed_checks = 0;
        for (int n = 0; n < size; n += lanes) {
            const auto is_odd = checks[n / lanes].syndrome < hn::Zero(d);
            failed_checks += hn::CountTrue(d, hn::And(hn::FirstN(d, size - n), is_odd));
        }
        return failed_checks;
    }

    const ldpc_code& d_code;
    cyclic_block<size> d_blocks[ldpc_code::blocks];
};

//! With the size of a block known to the compiler, its vectors stay in registers.
template <typename Function>
HWY_INLINE auto with_word(const ldpc_code& code, const ldpc_word& word, int block_count,
                          Function use) {
    if (code.block_bits == 27)
        return use(cyclic_word<27>(code, word.data(), block_count));
    if (code.block_bits == 54)
        return use(cyclic_word<54>(code, word.data(), block_count));
    return use(cyclic_word<81>(code, word.data(), block_count));
}

} // namespace

void add_parity(const ldpc_code& code, ldpc_word& word) {
    with_word(code, word, code.data_blocks(),
              [&](auto&& blocks) { blocks.write_parity(word.data()); });
}

bool correct(const ldpc_code& code, ldpc_word& word) {
    return with_word(code, word, ldpc_code::blocks, [&](auto&& blocks) {
        const bool is_corrected = blocks.is_codeword() || blocks.pass_messages();
        blocks.write_data(word.data());
        return is_corrected;
    });
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(add_parity);
HWY_EXPORT(correct);

void add_parity(const ldpc_code& code, ldpc_word& word) {
    HWY_DYNAMIC_DISPATCH(add_parity)(code, word);
}

bool correct(const ldpc_code& code, ldpc_word& word) {
    return HWY_DYNAMIC_DISPATCH(correct)(code, word);
}

} // namespace gr::rffi::phy
#endif
