// SPDX-License-Identifier: GPL-3.0-or-later
// A frame is cut into four overlapping segments that are decoded side by side, each in its own
// 128-bit block of a vector. That needs no shuffle across blocks, and gives the same bits at every
// vector width. A block's four vectors hold states 0-15, 16-31, 32-47 and 48-63.
//
// Beside its cost, each state carries one byte of its path's history, which is stored every eight
// steps. Tracing back then takes one look-up a byte, not one a bit.
#include "viterbi.h"

#include <algorithm>
#include <cstring>
#include <memory>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/viterbi.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

void decode(const soft_bit* soft, int byte_count, std::vector<uint8_t>&, uint8_t* bytes) {
    viterbi_reference(soft, byte_count, bytes);
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr int segments = 4;
constexpr int block_bytes = 16;
// Enough overlap for the rate-5/6 code to forget an unknown first and last state.
constexpr int lead_in_bytes = 12;
constexpr int lead_out_bytes = 20;
// Stored histories are indexed [byte][state / 16][segment][state % 16].
constexpr int histories_per_byte = 64 * segments;

constexpr hn::CappedTag<uint8_t, segments * block_bytes> d;
constexpr int segments_per_vector = hn::MaxLanes(d) / block_bytes;
using costs = hn::Vec<decltype(d)>;
using per_state = costs[4];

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

struct trellis {
    per_state cost, history;

    // On Arm, GCC would compile an implicit constructor for the wrong instruction set.
    trellis() {}
};

HWY_INLINE void step(trellis& t, costs branch_table, const costs (&slots)[2][2]) {
    trellis next;
    for (int half = 0; half < 2; ++half) {
        // Both generators tap the oldest bit, so it swaps the costs of the two branches.
        const costs branch[] = {hn::TableLookupBytes(branch_table, slots[half][0]),
                                hn::TableLookupBytes(branch_table, slots[half][1])};
        costs cost[2], history[2];
        for (int input = 0; input < 2; ++input) {
            const costs from_one = hn::SaturatedAdd(t.cost[half + 2], branch[1 - input]);
            cost[input] = hn::Min(hn::SaturatedAdd(t.cost[half], branch[input]), from_one);
            history[input] =
                hn::IfThenElse(cost[input] == from_one, t.history[half + 2], t.history[half]);
        }
        next.cost[2 * half] = hn::InterleaveLower(d, cost[0], cost[1]);
        next.cost[2 * half + 1] = hn::InterleaveUpper(d, cost[0], cost[1]);
        next.history[2 * half] = hn::InterleaveLower(d, history[0], history[1]);
        next.history[2 * half + 1] = hn::InterleaveUpper(d, history[0], history[1]);
    }
    t = next;
}

HWY_INLINE void subtract_least(per_state& cost) {
    costs least = hn::Min(hn::Min(cost[0], cost[1]), hn::Min(cost[2], cost[3]));
    least = hn::Min(least, hn::CombineShiftRightBytes<8>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<4>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<2>(d, least, least));
    least = hn::Min(least, hn::CombineShiftRightBytes<1>(d, least, least));
    for (auto& part : cost)
        part = part - least;
}

void search(const soft_bit* soft, int first_segment, int stride_bytes, int byte_count,
            uint8_t* histories) {
    const costs slots[2][2] = {{branch_slots(0, 0), branch_slots(0, 1)},
                               {branch_slots(16, 0), branch_slots(16, 1)}};
    const costs own_state_times_4 = in_every_block([](int lane) { return 4 * lane; });
    const costs two_newest_bits = in_every_block([](int lane) { return lane & 3; });
    // Only the first segment knows that it starts in state 0.
    const auto known_start = hn::FirstN(d, first_segment == 0 ? block_bytes : 0);
    const costs ruled_out = hn::IfThenElseZero(known_start, hn::Set(d, 255));
    trellis t;
    t.cost[0] = hn::IfThenZeroElse(hn::FirstN(d, 1), ruled_out);
    t.cost[1] = t.cost[2] = t.cost[3] = ruled_out;

    // Gathered a round ahead: a load straight after several narrower stores would stall.
    HWY_ALIGN soft_bit gathered[segments_per_vector * block_bytes];
    const auto gather = [&](int byte) {
        for (int i = 0; i < segments_per_vector; ++i)
            std::memcpy(gathered + i * block_bytes,
                        soft + ((first_segment + i) * stride_bytes + byte) * block_bytes,
                        block_bytes);
    };
    gather(0);
    for (int byte = 0; byte <= byte_count; ++byte, histories += histories_per_byte) {
        auto tables = branch_costs(gathered);
        gather(std::min(byte + 1, byte_count));
        // The history is the six bits that make the state now, then the next two input bits.
        for (int i = 0; i < 4; ++i)
            t.history[i] = own_state_times_4 + hn::Set(d, 4 * block_bytes * i);
#pragma GCC unroll 8
        for (int n = 0; n < 8; ++n) {
            step(t, tables[n / 4], slots);
            tables[n / 4] = hn::ShiftRightBytes<4>(d, tables[n / 4]);
            if (n == 1)
                for (auto& history : t.history)
                    history = hn::Or(history, two_newest_bits);
        }
        for (int i = 0; i < 4; ++i)
            hn::StoreU(t.history[i], d, histories + (i * segments + first_segment) * block_bytes);
        subtract_least(t.cost);
    }
}

void trace_back(const uint8_t* histories, int stride_bytes, int byte_count, uint8_t* bytes) {
    static constexpr auto reversed = [] {
        std::array<uint8_t, 256> table{};
        for (int value = 1; value < 256; ++value)
            table[value] = table[value >> 1] >> 1 | (value & 1) << 7;
        return table;
    }();
    unsigned state[segments] = {};
    for (int byte = byte_count - 1; byte >= 0; --byte)
        // A segment's lead-out is overwritten when the next segment's trace gets there.
        for (int i = segments - 1; i >= 0; --i) {
            const int block = state[i] / block_bytes * segments + i;
            const uint8_t history = histories[(byte + 1) * histories_per_byte +
                                              block * block_bytes + state[i] % block_bytes];
            state[i] = history >> 2;
            if (i == 0 || byte >= lead_in_bytes)
                bytes[i * stride_bytes + byte] = reversed[history];
        }
}

void decode(const soft_bit* soft, int byte_count, std::vector<uint8_t>& histories, uint8_t* bytes) {
    const int stride_bytes = std::max(0, byte_count - lead_in_bytes - lead_out_bytes) / segments;
    const int segment_bytes = byte_count - (segments - 1) * stride_bytes;
    constexpr size_t alignment = 64;
    size_t room = (segment_bytes + 1) * histories_per_byte + alignment;
    histories.resize(std::max(histories.size(), room));
    void* start = histories.data();
    auto* aligned = static_cast<uint8_t*>(std::align(alignment, room - alignment, start, room));

    const int distinct_segments = stride_bytes > 0 ? segments : 1;
    for (int first = 0; first < distinct_segments; first += segments_per_vector)
        search(soft, first, stride_bytes, segment_bytes, aligned);
    trace_back(aligned, stride_bytes, segment_bytes, bytes);
}

#endif

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(decode);

void viterbi::decode(const soft_bit* soft, int byte_count, uint8_t* bytes) {
    HWY_DYNAMIC_DISPATCH(decode)(soft, byte_count, d_histories, bytes);
}

} // namespace gr::rffi::phy
#endif
