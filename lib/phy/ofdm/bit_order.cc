// SPDX-License-Identifier: GPL-3.0-or-later
#include "bit_order.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/bit_order.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void rearrange(const bit_order& order, const soft_bit* in, soft_bit* out) {
    const int count = order.sources.size();
#if HWY_MAX_BYTES < 32 // Every block is tried for every output, which only wide vectors repay.
    for (int n = 0; n < count; ++n)
        out[n] = order.sources[n] == bit_order::none ? 0 : in[order.sources[n]];
#else
    constexpr hn::CappedTag<soft_bit, 64> d;
    constexpr int lanes = hn::MaxLanes(d);
    for (int first = 0; first < count; first += 4 * lanes) {
        const auto* picks =
            &order.by_run_and_block[first / bit_order::run_bits * order.block_count];
        hn::Vec<decltype(d)> found[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
        for (int block = 0; block < order.block_count; ++block) {
            const auto bits = hn::LoadDup128(d, in + block * bit_order::block_bits);
            const soft_bit* places = &picks[block][first % bit_order::run_bits];
            for (int i = 0; i < 4; ++i)
                found[i] |= hn::TableLookupBytesOr0(bits, hn::Load(d, places + i * lanes));
        }
        for (int i = 0, at = first; i < 4 && at < count; ++i, at += lanes) {
            HWY_ALIGN soft_bit bits[lanes];
            hn::Store(found[i], d, bits);
            hn::SafeCopyN(std::min(count - at, lanes), d, bits, out + at);
        }
    }
#endif
}

template <int word_count>
void pick_tones(const tone_order& order, const soft_bit* in, soft_bit* out) {
    constexpr hn::CappedTag<uint8_t, 64> d;
    const int count = order.bin_count, bits = order.bits_per_bin;
    HWY_ALIGN uint8_t words[word_count][4 * tone_order::max_bin_count];
    for (int word = 0; word < word_count; ++word)
        for (int bin = 0; bin < count; bin += hn::Lanes(d)) {
            const auto* from = reinterpret_cast<const uint8_t*>(in) + 4 * word * count + bin;
            hn::StoreInterleaved4(hn::LoadU(d, from), hn::LoadU(d, from + count),
                                  hn::LoadU(d, from + 2 * count), hn::LoadU(d, from + 3 * count), d,
                                  &words[word][4 * bin]);
        }
    // What a last word has too many, the next subcarrier overwrites.
    for (const int bin : order.bins) {
        for (int word = 0; word < word_count; ++word)
            std::memcpy(out + 4 * word, &words[word][4 * bin], 4);
        out += bits;
    }
}

void rearrange_tones(const tone_order& order, const soft_bit* in, soft_bit* out) {
    if (order.bits_per_bin <= 4)
        pick_tones<1>(order, in, out);
    else if (order.bits_per_bin <= 8)
        pick_tones<2>(order, in, out);
    else
        pick_tones<3>(order, in, out);
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(rearrange);
HWY_EXPORT(rearrange_tones);

bit_order::bit_order(std::vector<int16_t> given)
    : sources(std::move(given)),
      block_count(*std::max_element(sources.begin(), sources.end()) / block_bits + 1) {
    if (block_count > most_blocks)
        return;
    picks nothing;
    nothing.fill(none);
    by_run_and_block.assign((sources.size() + run_bits - 1) / run_bits * block_count, nothing);
    for (size_t n = 0; n < sources.size(); ++n)
        if (sources[n] != none)
            by_run_and_block[n / run_bits * block_count + sources[n] / block_bits][n % run_bits] =
                sources[n] % block_bits;
}

void bit_order::apply(const soft_bit* in, soft_bit* out) const {
    if (block_count <= most_blocks)
        HWY_DYNAMIC_DISPATCH(rearrange)(*this, in, out);
    else
        std::transform(sources.begin(), sources.end(), out,
                       [in](int from) { return from == none ? 0 : in[from]; });
}

void tone_order::apply(const soft_bit* in, soft_bit* out) const {
    HWY_DYNAMIC_DISPATCH(rearrange_tones)(*this, in, out);
}

} // namespace gr::rffi::phy
#endif
