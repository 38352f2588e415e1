// SPDX-License-Identifier: GPL-3.0-or-later
// A frame is cut into four overlapping segments that are decoded side by side, each in its own
// 128-bit block of a vector. That needs no shuffle across blocks, and gives the same bits at every
// vector width. A block's four vectors hold the costs of states 0-15, 16-31, 32-47 and 48-63.
#include "viterbi.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/viterbi.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

void decode(const soft_bit* soft, int bit_count, std::vector<uint16_t>&, uint8_t* bytes) {
    viterbi_reference(soft, bit_count, bytes);
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr int segments = 4;
constexpr int block_bytes = 16;
// Enough overlap for the rate-5/6 code to forget an unknown first and last state.
constexpr int lead_in_steps = 96;
constexpr int lead_out_steps = 160;
// A step's decisions: [state's lowest bit][state's highest bit][segment], 16 states in each word.
constexpr int words_per_step = 4 * segments;

constexpr hn::CappedTag<uint8_t, segments * block_bytes> d;
constexpr int segments_per_vector = hn::MaxLanes(d) / block_bytes;
using costs = hn::Vec<decltype(d)>;

template <typename Function>
HWY_INLINE costs in_every_block(Function value_of_lane) {
    alignas(16) uint8_t values[block_bytes];
    for (int lane = 0; lane < block_bytes; ++lane)
        values[lane] = value_of_lane(lane);
    return hn::LoadDup128(d, values);
}

//! From the soft bits of 8 steps, the cost of sending 00, 11, 01 and 10 in steps 0-3 and 4-7.
HWY_INLINE std::array<costs, 2> branch_costs(const soft_bit* soft) {
    const hn::RebindToSigned<decltype(d)> signed_d;
    const hn::Repartition<uint16_t, decltype(d)> pairs;
    const auto received = hn::Load(signed_d, soft);
    const costs zero = hn::BitCast(d, hn::Max(received, hn::Zero(signed_d)));
    const costs one = hn::BitCast(d, hn::Max(hn::Neg(received), hn::Zero(signed_d)));
    const costs partner = in_every_block([](int lane) { return lane ^ 1; });
    const costs partner_zero = hn::TableLookupBytes(zero, partner);
    const costs partner_one = hn::TableLookupBytes(one, partner);
    const auto alike = hn::BitCast(pairs, hn::OddEven(one + partner_one, zero + partner_zero));
    const auto unlike = hn::BitCast(pairs, zero + partner_one);
    return {hn::BitCast(d, hn::InterleaveLower(pairs, alike, unlike)),
            hn::BitCast(d, hn::InterleaveUpper(pairs, alike, unlike))};
}

//! Where `branch_costs` keeps the cost of each of 16 states' branch for the given input bit.
HWY_INLINE costs branch_slots(int first_state, int input_bit) {
    return in_every_block([=](int lane) {
        constexpr uint8_t slot_of_code[] = {0, 2, 3, 1};
        return slot_of_code[code_bits((first_state + lane) << 1 | input_bit)];
    });
}

HWY_INLINE costs survivors(costs from_zero, costs from_one, uint16_t* decisions) {
    const costs best = hn::Min(from_zero, from_one);
    hn::StoreMaskBits(d, hn::Eq(best, from_one), reinterpret_cast<uint8_t*>(decisions));
    return best;
}

HWY_INLINE void subtract_least(std::array<costs, 4>& cost) {
    costs least = hn::Min(hn::Min(cost[0], cost[1]), hn::Min(cost[2], cost[3]));
    least = hn::Min(least, hn::CombineShiftRightBytes<8>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<4>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<2>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<1>(d, least, least));
    for (auto& part : cost)
        part = part - least;
}

void add_compare_select(const soft_bit* soft, int first_segment, int stride_steps, int step_count,
                        uint16_t* decisions) {
    const costs slots[2][2] = {{branch_slots(0, 0), branch_slots(0, 1)},
                               {branch_slots(16, 0), branch_slots(16, 1)}};
    // Only the first segment knows that it starts in state 0.
    const auto known_start = hn::FirstN(d, first_segment == 0 ? block_bytes : 0);
    const costs ruled_out = hn::IfThenElseZero(known_start, hn::Set(d, 255));
    std::array<costs, 4> cost = {hn::IfThenZeroElse(hn::FirstN(d, 1), ruled_out), ruled_out,
                                 ruled_out, ruled_out};
    decisions += first_segment;

    for (int step = 0; step < step_count; step += 8) {
        HWY_ALIGN soft_bit gathered[segments_per_vector * block_bytes];
        for (int i = 0; i < segments_per_vector; ++i)
            std::memcpy(gathered + i * block_bytes,
                        soft + 2 * ((first_segment + i) * stride_steps + step), block_bytes);
        for (costs table : branch_costs(gathered))
            for (int i = 0; i < 4; ++i, decisions += words_per_step) {
                std::array<costs, 4> next;
                for (int half = 0; half < 2; ++half) {
                    // Both generators tap the oldest bit, so it swaps the two branches' costs.
                    const costs straight = hn::TableLookupBytes(table, slots[half][0]);
                    const costs crossed = hn::TableLookupBytes(table, slots[half][1]);
                    const costs low = cost[half], high = cost[half + 2];
                    const costs even =
                        survivors(hn::SaturatedAdd(low, straight), hn::SaturatedAdd(high, crossed),
                                  decisions + half * segments);
                    const costs odd =
                        survivors(hn::SaturatedAdd(low, crossed), hn::SaturatedAdd(high, straight),
                                  decisions + (2 + half) * segments);
                    next[2 * half] = hn::InterleaveLower(d, even, odd);
                    next[2 * half + 1] = hn::InterleaveUpper(d, even, odd);
                }
                cost = next;
                table = hn::ShiftRightBytes<4>(d, table);
            }
        subtract_least(cost);
    }
}

void trace_back(const uint16_t* decisions, int stride_steps, int bit_count, uint8_t* bytes) {
    // The last 8 bits traced, earliest lowest, and the state that they make, earliest highest.
    unsigned traced[segments] = {}, state[segments] = {};
    for (int bit = bit_count - 1; bit >= 0; --bit) {
        const uint16_t* step = decisions + (bit + tail_bits) * words_per_step;
        for (int i = 0; i < segments; ++i) {
            const unsigned word = step[((state[i] & 1) * 2 + (state[i] >> 5)) * segments + i];
            const unsigned value = word >> (state[i] >> 1 & 15) & 1;
            state[i] = state[i] >> 1 | value << 5;
            traced[i] = traced[i] << 1 | value;
        }
        // A segment's lead-out is overwritten when the next segment's trace gets there.
        if (bit % 8 == 0)
            for (int i = segments - 1; i >= 0; --i)
                if (i == 0 || bit >= lead_in_steps)
                    bytes[(i * stride_steps + bit) / 8] = traced[i];
    }
}

void decode(const soft_bit* soft, int bit_count, std::vector<uint16_t>& decisions, uint8_t* bytes) {
    const int stride_steps =
        std::max(0, bit_count - lead_in_steps - lead_out_steps) / segments / 8 * 8;
    const int segment_bits = bit_count - (segments - 1) * stride_steps;
    const int step_count = soft_bits_read(segment_bits) / 2;
    decisions.resize(std::max<size_t>(decisions.size(), (step_count + 1) * words_per_step));
    for (int first = 0; first < segments; first += segments_per_vector)
        add_compare_select(soft, first, stride_steps, step_count, decisions.data());
    trace_back(decisions.data(), stride_steps, segment_bits, bytes);
}

#endif

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(decode);

void viterbi::decode(const soft_bit* soft, int bit_count, uint8_t* bytes) {
    HWY_DYNAMIC_DISPATCH(decode)(soft, bit_count, d_decisions, bytes);
}

} // namespace gr::rffi::phy
#endif
