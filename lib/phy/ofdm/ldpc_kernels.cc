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
class cyclic_block {
public:
    //! Bit (n + shift) % size is at [n].
    HWY_INLINE const int8_t* shifted(int shift, int size) const {
        return d_twice + shift - d_shift + (shift < d_shift ? size : 0);
    }

    //! The reverse. The last vector goes first, so that what overhangs the block is overwritten.
    template <typename Function>
    HWY_INLINE void assign(int shift, int size, Function vector_at) {
        d_shift = shift;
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
using cyclic_word = cyclic_block[ldpc_code::blocks];

HWY_INLINE void load(const ldpc_word& word, int block_count, int size, cyclic_word& blocks) {
    for (int block = 0; block < block_count; ++block)
        blocks[block].assign(0, size,
                             [&](int n) { return hn::Neg(hn::LoadU(d, &word[block * size + n])); });
}

HWY_INLINE beliefs decide(beliefs values) {
    return hn::IfThenElse(values < hn::Zero(d), hn::Set(d, max_soft_bit),
                          hn::Set(d, -max_soft_bit));
}

//! Calls `use(block, n, parity)` with the parity bits that the data blocks' signs call for.
template <typename Function>
HWY_INLINE void encode(const ldpc_code& code, const cyclic_word& blocks, Function use) {
    const int size = code.block_bits, first = code.data_blocks(), layers = code.layers.size();
    alignas(32) padded_block running_sums[ldpc_code::max_layers + 1];
    for (int n = 0; n < size; n += lanes) {
        beliefs sum = hn::Zero(d);
        for (int layer = 0; layer < layers; ++layer) {
            for (const auto* edge = code.layers[layer].data(); edge->block < first; ++edge)
                sum =
                    hn::Xor(sum, hn::LoadU(d, blocks[edge->block].shifted(edge->shift, size) + n));
            hn::Store(sum, d, running_sums[layer + 1] + n);
        }
    }
    // In the sum of all layers, every parity block but the first cancels.
    cyclic_block total;
    total.assign(0, size, [&](int n) { return hn::Load(d, running_sums[layers] + n); });
    for (int step = 0; step < layers; ++step)
        for (int n = 0; n < size; n += lanes) {
            beliefs parity = hn::Zero(d);
            if (step > 0)
                parity = hn::Xor(hn::Load(d, running_sums[step] + n),
                                 hn::LoadU(d, total.shifted(1, size) + n));
            if (step == 0 || step > layers / 2)
                parity = hn::Xor(parity, hn::LoadU(d, total.shifted(0, size) + n));
            use(first + step, n, parity);
        }
}

HWY_INLINE bool is_codeword(const ldpc_code& code, const cyclic_word& blocks) {
    const int size = code.block_bits;
    beliefs contradictions = hn::Zero(d);
    encode(code, blocks, [&](int block, int n, beliefs parity) {
        const beliefs believed = hn::LoadU(d, blocks[block].shifted(0, size) + n);
        const auto is_known = hn::And(hn::FirstN(d, size - n), believed != hn::Zero(d));
        contradictions =
            hn::Or(contradictions, hn::IfThenElseZero(is_known, hn::Xor(believed, parity)));
    });
    return hn::AllFalse(d, contradictions < hn::Zero(d));
}

HWY_INLINE magnitudes magnitude(beliefs values) {
    return hn::BitCast(unsigned_d, hn::Abs(values));
}

//! What a vector of checks has heard from their bits.
struct check_summary {
    magnitudes least, second_least;
    beliefs parity;

    // On Arm, GCC would compile an implicit constructor for the wrong instruction set.
    check_summary() {}

    HWY_INLINE beliefs message_to(beliefs bit) const {
        const magnitudes others = hn::IfThenElse(magnitude(bit) == least, second_least, least);
        const beliefs strength =
            hn::BitCast(d, hn::SaturatedSub(others, hn::Set(unsigned_d, ldpc_message_offset)));
        return hn::IfThenElse(hn::Xor(parity, bit) < hn::Zero(d), hn::Neg(strength), strength);
    }
};

//! Renews a layer's `messages`, and the beliefs with them. Returns how many checks had failed.
HWY_INLINE int update(const std::vector<ldpc_code::edge>& layer, int size, cyclic_word& blocks,
                      padded_block* messages) {
    const int degree = layer.size();
    const int8_t* believed[ldpc_code::blocks];
    for (int i = 0; i < degree; ++i)
        believed[i] = blocks[layer[i].block].shifted(layer[i].shift, size);

    alignas(32) padded_block from_elsewhere[ldpc_code::blocks];
    check_summary checks[padded_block_bits / lanes];
    int failed_checks = 0;
    for (int n = 0; n < size; n += lanes) {
        check_summary check;
        check.least = hn::Set(unsigned_d, ldpc_max_message + ldpc_message_offset);
        check.second_least = check.least;
        check.parity = hn::Zero(d);
        beliefs syndrome = hn::Zero(d);
        for (int i = 0; i < degree; ++i) {
            const beliefs belief = hn::LoadU(d, believed[i] + n);
            const beliefs bit = hn::SaturatedSub(belief, hn::Load(d, messages[i] + n));
            hn::Store(bit, d, from_elsewhere[i] + n);
            check.second_least = hn::Min(check.second_least, hn::Max(check.least, magnitude(bit)));
            check.least = hn::Min(check.least, magnitude(bit));
            check.parity = hn::Xor(check.parity, bit);
            syndrome = hn::Xor(syndrome, belief);
        }
        checks[n / lanes] = check;
        failed_checks += hn::CountTrue(d, hn::And(hn::FirstN(d, size - n), syndrome < hn::Zero(d)));
    }
    for (int i = 0; i < degree; ++i)
        blocks[layer[i].block].assign(layer[i].shift, size, [&](unsigned n) {
            const beliefs bit = hn::Load(d, from_elsewhere[i] + n);
            const beliefs message = checks[n / lanes].message_to(bit);
            hn::Store(message, d, messages[i] + n);
            return hn::SaturatedAdd(bit, message);
        });
    return failed_checks;
}

bool pass_messages(const ldpc_code& code, cyclic_word& blocks) {
    alignas(32) padded_block messages[ldpc_code::max_edges] = {};
    int fewest_failed = INT_MAX, best_pass = 0;
    for (int pass = 0; pass < ldpc_max_passes && pass <= best_pass + ldpc_max_idle_passes; ++pass) {
        int failed_checks = 0, edge = 0;
        for (const auto& layer : code.layers) {
            failed_checks += update(layer, code.block_bits, blocks, messages + edge);
            edge += layer.size();
        }
        if (is_codeword(code, blocks))
            return true;
        if (failed_checks < fewest_failed) {
            fewest_failed = failed_checks;
            best_pass = pass;
        }
    }
    return false;
}

} // namespace

void add_parity(const ldpc_code& code, ldpc_word& word) {
    const int size = code.block_bits;
    cyclic_word blocks;
    load(word, code.data_blocks(), size, blocks);
    encode(code, blocks, [&](int block, int n, beliefs parity) {
        hn::StoreU(decide(parity), d, &word[block * size + n]);
    });
}

bool correct(const ldpc_code& code, ldpc_word& word) {
    const int size = code.block_bits, data_blocks = code.data_blocks();
    cyclic_word blocks;
    load(word, ldpc_code::blocks, size, blocks);
    const bool is_corrected = is_codeword(code, blocks) || pass_messages(code, blocks);
    for (int block = 0; block < data_blocks; ++block) {
        const int8_t* believed = blocks[block].shifted(0, size);
        for (int n = 0; n < size; n += lanes)
            hn::StoreU(decide(hn::LoadU(d, believed + n)), d, &word[block * size + n]);
    }
    return is_corrected;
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
