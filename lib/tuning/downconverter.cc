// SPDX-License-Identifier: GPL-3.0-or-later
#include "downconverter.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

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
         const complex& common, float* re, float* im) {
    const complexes turn = broadcast(common);
    for (int n = 0; n < count; n += lanes) {
        const complexes z = load(in + n);
        const complexes mixed =
            times(swap_iq ? complexes(z.im, z.re) : z, times(load(rotations + n), turn));
        hn::StoreU(mixed.re, d, re + n);
        hn::StoreU(mixed.im, d, im + n);
    }
}

//! Every output whose filter ends within the block's first `filled` samples. Returns how many.
int filter(downconverter::state& s, int filled, complex* out) {
    const int up = s.up, length = s.length, whole_step = s.down / up, phase_step = s.down % up;
    int newest = s.next_end / up, phase = s.next_end % up, count = 0;
    while (newest < filled) {
        const float *taps = &s.taps[phase * length], *re = &s.re[newest + 1],
                    *im = &s.im[newest + 1];
        complexes sum = broadcast(0);
        for (int k = 0; k < length; k += lanes) {
            const floats tap = hn::LoadU(d, taps + k);
            sum = {hn::MulAdd(tap, hn::LoadU(d, re + k), sum.re),
                   hn::MulAdd(tap, hn::LoadU(d, im + k), sum.im)};
        }
        out[count++] = {hn::GetLane(hn::SumOfLanes(d, sum.re)),
                        hn::GetLane(hn::SumOfLanes(d, sum.im))};
        phase += phase_step;
        newest += whole_step + (phase >= up);
        phase -= phase >= up ? up : 0;
    }
    s.next_end = int64_t(newest) * up + phase;
    return count;
}

} // namespace gr::rffi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi {
namespace {

constexpr int block_samples = 1024;
constexpr int widest_vector = 16;

HWY_EXPORT(mix);
HWY_EXPORT(filter);

downconverter::state polyphase(int up, int down, const std::vector<float>& taps) {
    const int count = taps.size();
    if (up < 1 || down < up || count % 2 == 0)
        throw std::invalid_argument("the rate must not rise, and the taps must be odd in number");
    const int length = ((count - 1) / up / widest_vector + 1) * widest_vector;
    std::vector<float> phases(size_t(up) * length);
    for (int k = 0; k < count; ++k)
        phases[k % up * length + length - 1 - k / up] = taps[k];
    const std::vector<float> zeros(length + block_samples + widest_vector);
    return {up, down, length, phases, zeros, zeros, count / 2};
}

} // namespace

downconverter::downconverter(int up, int down, const std::vector<float>& taps, bool swap_iq)
    : d_state(polyphase(up, down, taps)), d_reach(taps.size() / 2), d_swap_iq(swap_iq),
      d_rotations(block_samples + widest_vector), d_padded(d_rotations.size()) {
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

int downconverter::inputs_for(int output_count) const {
    const int64_t last_end = d_state.next_end + int64_t(output_count - 1) * d_state.down;
    return std::min<int64_t>(last_end / d_state.up + 1 - d_filled, INT32_MAX);
}

int downconverter::outputs_pending() const {
    const int64_t ahead = int64_t(d_filled) * d_state.up - (d_state.next_end - d_reach);
    return std::max<int64_t>(0, (ahead + d_state.down / 2) / d_state.down);
}

int downconverter::convert(const complex* in, int count, complex* out) {
    state& s = d_state;
    int produced = 0;
    for (const complex* end = in + count; in < end;) {
        const int piece = std::min<int>(end - in, block_samples - d_filled);
        const complex* from = in;
        if (piece % widest_vector)
            from = &*std::copy_backward(in, in + piece, d_padded.begin() + piece);
        HWY_DYNAMIC_DISPATCH(mix)
        (from, piece, d_swap_iq, &d_rotations[d_filled], rotation(d_block_start),
         &s.re[s.length + d_filled], &s.im[s.length + d_filled]);
        in += piece;
        d_filled += piece;
        produced += HWY_DYNAMIC_DISPATCH(filter)(s, d_filled, out + produced);
        if (d_filled == block_samples) {
            for (auto* part : {&s.re, &s.im})
                std::copy(part->begin() + block_samples, part->end(), part->begin());
            s.next_end -= int64_t(block_samples) * s.up;
            d_block_start += block_samples;
            d_filled = 0;
        }
    }
    return produced;
}

} // namespace gr::rffi
#endif
