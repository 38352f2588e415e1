// SPDX-License-Identifier: GPL-3.0-or-later
#include "downconverter.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tuning/downconverter.cc"
#include <hwy/foreach_target.h>

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::HWY_NAMESPACE {

using namespace phy::HWY_NAMESPACE;
using complex = downconverter::complex;

//! Reads and writes up to a vector past `count`.
void mix(const complex* in, int count, bool swap_iq, const complex* rotations,
         const complex& common, planar out) {
    const complexes turn = broadcast(common);
    for (int n = 0; n < count; n += lanes) {
        const complexes z = load(in + n);
        const complexes mixed =
            times(swap_iq ? complexes(z.im, z.re) : z, times(load(rotations + n), turn));
        hn::StoreU(mixed.re, d, out.re + n);
        hn::StoreU(mixed.im, d, out.im + n);
    }
}

void interleave(planar in, int count, complex* out) {
    int n = 0;
    for (; n + lanes <= count; n += lanes)
        store({hn::LoadU(d, in.re + n), hn::LoadU(d, in.im + n)}, out + n);
    for (; n < count; ++n)
        out[n] = {in.re[n], in.im[n]};
}

} // namespace gr::rffi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi {
namespace {

constexpr int block_samples = resampler::most_inputs;

HWY_EXPORT(mix);
HWY_EXPORT(interleave);

} // namespace

downconverter::downconverter(const std::vector<channel_filter::stage>& stages, bool swap_iq)
    : d_swap_iq(swap_iq), d_rotations(block_samples + widest_vector), d_padded(d_rotations.size()),
      d_last_re(d_rotations.size()), d_last_im(d_rotations.size()) {
    for (const auto& [up, down, taps] : stages) {
        d_stages.emplace_back(up, down, taps);
        d_up *= up;
        d_down *= down;
    }
    tune(0);
}

void downconverter::tune(double frequency, float gain) {
    d_step = uint64_t(std::llround(-frequency * 0x1p62)) << 2;
    for (int n = 0; n < block_samples; ++n)
        d_rotations[n] = gain * rotation(n);
}

downconverter::complex downconverter::rotation(uint64_t sample_index) const {
    return complex(std::polar(1.0, 2 * M_PI * 0x1p-64 * (sample_index * d_step)));
}

planar downconverter::room_of(size_t stage) {
    return stage < d_stages.size() ? d_stages[stage].room()
                                   : planar{d_last_re.data(), d_last_im.data()};
}

int downconverter::inputs_for(int output_count) const {
    int64_t count = output_count;
    for (auto stage = d_stages.rbegin(); stage != d_stages.rend(); ++stage)
        count = stage->inputs_for(count);
    return std::min<int64_t>(count, INT32_MAX);
}

int downconverter::outputs_pending() const {
    return std::max<int64_t>(0, (d_lead + d_down / 2) / d_down);
}

int downconverter::convert(const complex* in, int count, complex* out) {
    int produced = 0;
    for (const complex* end = in + count; in < end;) {
        const int place = d_sample_index % block_samples;
        int piece = std::min<int>(end - in, block_samples - place);
        const complex* from = in;
        if (piece % widest_vector)
            from = &*std::copy_backward(in, in + piece, d_padded.begin() + piece);
        HWY_DYNAMIC_DISPATCH(mix)
        (from, piece, d_swap_iq, &d_rotations[place], rotation(d_sample_index - place), room_of(0));
        in += piece;
        d_sample_index += piece;
        for (size_t stage = 0; stage < d_stages.size(); ++stage)
            piece = d_stages[stage].run(piece, room_of(stage + 1));
        HWY_DYNAMIC_DISPATCH(interleave)(room_of(d_stages.size()), piece, out + produced);
        produced += piece;
    }
    d_lead += count * d_up - produced * d_down;
    return produced;
}

} // namespace gr::rffi
#endif
