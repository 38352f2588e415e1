// SPDX-License-Identifier: GPL-3.0-or-later
#include "code_inverter.h"

#include <algorithm>
#include <bitset>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/code_inverter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef RFFI_CODE_INVERTER_ONCE
#define RFFI_CODE_INVERTER_ONCE
namespace gr::rffi::phy {
namespace {

constexpr int max_period = 5;
constexpr int max_lanes = 8;

//! How to get the message bits at one place in the puncturing period.
struct parity_rule {
    struct tap {
        int output; // 0 for A, 1 for B.
        int offset; // In steps from the message bit.
    };
    std::vector<tap> taps;
    //! The bits of each 64-bit word that are at that place; it repeats every `period` words.
    std::array<uint64_t, max_period + max_lanes> places{};

    // Gaussian elimination, taking in ever earlier code bits until they determine the message bit.
    parity_rule(int period, int place) {
        struct sum {
            uint64_t message_bits; // Bit i is the one i steps before the period's last.
            std::bitset<128> code_bits;
        };
        std::vector<sum> basis;
        const auto reduce = [&](sum& s) {
            for (const sum& other : basis)
                if ((s.message_bits ^ other.message_bits) < s.message_bits)
                    s = {s.message_bits ^ other.message_bits, s.code_bits ^ other.code_bits};
        };
        const int lead = period - 1 - place;
        sum wanted = {uint64_t{1} << lead, 0};
        for (int n = 0; wanted.message_bits; ++n) {
            const int back = n / 2, output = n % 2;
            if (!is_sent(2 * (period - 1 - back % period) + output, period))
                continue;
            sum next = {uint64_t{generators[output]} << back, std::bitset<128>().set(n)};
            reduce(next);
            basis.push_back(next);
            reduce(wanted);
        }
        for (int n = 0; n < int(wanted.code_bits.size()); ++n)
            if (wanted.code_bits[n])
                taps.push_back({n % 2, lead - n / 2});
        for (size_t bit = place; bit < 64 * places.size(); bit += period)
            places[bit / 64] |= uint64_t{1} << bit % 64;
    }
};

const std::vector<parity_rule>& rules_for(int period) {
    static const auto all = [] {
        std::array<std::vector<parity_rule>, max_period + 1> rules;
        for (const int known_period : {1, 2, 3, 5})
            for (int place = 0; place < known_period; ++place)
                rules[known_period].emplace_back(known_period, place);
        return rules;
    }();
    return all[period];
}

} // namespace
} // namespace gr::rffi::phy
#endif

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

bool invert(const soft_bit*, int, int, std::vector<uint64_t>&, uint8_t*) {
    return false;
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint64_t, max_lanes> d;
constexpr int lanes = hn::MaxLanes(d);
using words = hn::Vec<decltype(d)>;

//! The bits from `offset` bits after the first of `stream` on; it must be under 64 either way.
HWY_INLINE words bits_at(const uint64_t* stream, int offset) {
    const uint64_t* first = stream + (offset >> 6);
    return hn::Or(hn::ShiftRightSame(hn::LoadU(d, first), offset & 63),
                  hn::ShiftLeftSame(hn::ShiftLeft<1>(hn::LoadU(d, first + 1)), ~offset & 63));
}

//! For A and for B, one bit a step: whether the soft bit says 1, and whether it says 0.
void pack_signs(const soft_bit* soft, int step_count, uint64_t* const ones[2],
                uint64_t* const zeros[2]) {
    constexpr hn::Repartition<soft_bit, decltype(d)> soft_d;
    constexpr int steps_per_vector = hn::MaxLanes(soft_d);
    soft_bit last[2 * steps_per_vector] = {};
    for (int step = 0; step < step_count; step += steps_per_vector) {
        const soft_bit* from = soft + 2 * step;
        if (step + steps_per_vector > step_count) {
            std::copy(from, soft + 2 * step_count, last);
            from = last;
        }
        hn::Vec<decltype(soft_d)> outputs[2];
        hn::LoadInterleaved2(soft_d, from, outputs[0], outputs[1]);
        for (int i = 0; i < 2; ++i) {
            hn::StoreMaskBits(soft_d, outputs[i] > hn::Zero(soft_d),
                              reinterpret_cast<uint8_t*>(ones[i]) + step / 8);
            hn::StoreMaskBits(soft_d, outputs[i] < hn::Zero(soft_d),
                              reinterpret_cast<uint8_t*>(zeros[i]) + step / 8);
        }
    }
}

bool invert(const soft_bit* soft, int byte_count, int period, std::vector<uint64_t>& storage,
            uint8_t* bytes) {
    const int step_count = 8 * byte_count + tail_bits, word_count = (step_count + 63) / 64;
    const int stride = word_count + 2 * max_lanes;
    storage.assign(5 * stride, 0);
    const auto stream = [&](int index) { return &storage[index * stride + 1]; };
    uint64_t* const ones[] = {stream(0), stream(1)};
    uint64_t* const zeros[] = {stream(2), stream(3)};
    uint64_t* const message = stream(4);
    pack_signs(soft + lead_soft_bits, step_count, ones, zeros);

    for (const parity_rule& rule : rules_for(period))
        for (int word = 0; word < word_count; word += lanes) {
            words parity = hn::Zero(d);
            for (const auto& tap : rule.taps)
                parity = hn::Xor(parity, bits_at(ones[tap.output] + word, tap.offset));
            const words places = hn::LoadU(d, &rule.places[word % period]);
            hn::StoreU(hn::OrAnd(hn::LoadU(d, message + word), parity, places), d, message + word);
        }
    auto* const message_bytes = reinterpret_cast<uint8_t*>(message);
    std::fill_n(message_bytes + byte_count, 8, 0); // The tail.

    words contradicted = hn::Zero(d);
    for (int word = 0; word < word_count; word += lanes)
        for (int output = 0; output < 2; ++output) {
            words sent = hn::Zero(d);
            for (int delay = 0; delay <= tail_bits; ++delay)
                if (generators[output] >> delay & 1)
                    sent = hn::Xor(sent, bits_at(message + word, -delay));
            contradicted = hn::Or3(contradicted, hn::And(sent, hn::LoadU(d, zeros[output] + word)),
                                   hn::AndNot(sent, hn::LoadU(d, ones[output] + word)));
        }
    std::copy_n(message_bytes, byte_count, bytes);
    return hn::AllTrue(d, contradicted == hn::Zero(d));
}

#endif

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(invert);

bool code_inverter::decode(const soft_bit* soft, int byte_count, int code_period, uint8_t* bytes) {
    return HWY_DYNAMIC_DISPATCH(invert)(soft, byte_count, code_period, d_words, bytes);
}

} // namespace gr::rffi::phy
#endif
