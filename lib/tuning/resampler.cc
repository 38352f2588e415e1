// SPDX-License-Identifier: GPL-3.0-or-later
#include "resampler.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tuning/resampler.cc"
#include <hwy/foreach_target.h>

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::HWY_NAMESPACE {

using namespace phy::HWY_NAMESPACE;

//! The next `count` outputs, each from a vector of taps at a time.
void filter(const resampler::state& s, int count, planar out) {
    const int up = s.up, length = s.length, whole_step = s.down / up, phase_step = s.down % up;
    int newest = s.next_end / up, phase = s.next_end % up;
    for (int m = 0; m < count; ++m) {
        const float *taps = &s.taps[phase * length], *re = &s.re[newest + 1],
                    *im = &s.im[newest + 1];
        complexes sum = broadcast(0);
        for (int k = 0; k < length; k += lanes) {
            const floats tap = hn::LoadU(d, taps + k);
            sum = {hn::MulAdd(tap, hn::LoadU(d, re + k), sum.re),
                   hn::MulAdd(tap, hn::LoadU(d, im + k), sum.im)};
        }
        out.re[m] = total(sum.re);
        out.im[m] = total(sum.im);
        phase += phase_step;
        newest += whole_step + (phase >= up);
        phase -= phase >= up ? up : 0;
    }
}

//! The same for one part of the samples and a half-band filter, a vector of outputs at a time.
void halve(const resampler::state& s, const float* part, int count, float* out) {
    const int reach = s.length / 2;
    float even[resampler::most_inputs], odd[resampler::most_inputs];
    for (int n = 0; n < count + reach + lanes; n += lanes) {
        floats first, second;
        hn::LoadInterleaved2(d, part + s.next_end + 1 + 2 * n, first, second);
        hn::StoreU(first, d, even + n);
        hn::StoreU(second, d, odd + n);
    }
    const auto* taps = s.taps.data();
    for (int m = 0; m < count; m += lanes) {
        floats sum = hn::Set(d, taps[reach]) * hn::LoadU(d, odd + m + reach / 2);
        for (int k = 0; 2 * k < reach; ++k) {
            const floats pair = hn::LoadU(d, even + m + k) + hn::LoadU(d, even + m + reach - k);
            sum = hn::MulAdd(hn::Set(d, taps[2 * k]), pair, sum);
        }
        hn::StoreU(sum, d, out + m);
    }
}

} // namespace gr::rffi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi {
namespace {

HWY_EXPORT(filter);
HWY_EXPORT(halve);

bool is_half_band(int up, int down, const std::vector<float>& taps) {
    const int count = taps.size();
    for (int k = 1; k < count / 2; k += 2)
        if (taps[k] != 0)
            return false;
    return up == 1 && down == 2 && count % 4 == 3 && count < resampler::most_inputs / 2 &&
           std::equal(taps.begin(), taps.end(), taps.rbegin());
}

resampler::state polyphase(int up, int down, const std::vector<float>& taps, int length_step) {
    const int count = taps.size();
    if (up < 1 || down < up || count % 2 == 0)
        throw std::invalid_argument("the rate must not rise, and the taps must be odd in number");
    const int length = ((count - 1) / up / length_step + 1) * length_step;
    std::vector<float> phases(size_t(up) * length);
    for (int k = 0; k < count; ++k)
        phases[k % up * length + length - 1 - k / up] = taps[k];
    const std::vector<float> zeros(length + resampler::most_inputs + 8 * widest_vector);
    return {up, down, length, phases, zeros, zeros, count / 2};
}

} // namespace

resampler::resampler(int up, int down, const std::vector<float>& taps)
    : d_is_half_band(is_half_band(up, down, taps)),
      d_state(polyphase(up, down, taps, d_is_half_band ? 1 : widest_vector)) {}

int resampler::run(int count, planar out) {
    state& s = d_state;
    const int made = std::max<int64_t>(0, int64_t(count) * s.up - s.next_end + s.down - 1) / s.down;
    if (!d_is_half_band) {
        HWY_DYNAMIC_DISPATCH(filter)(s, made, out);
    } else if (made) {
        HWY_DYNAMIC_DISPATCH(halve)(s, s.re.data(), made, out.re);
        HWY_DYNAMIC_DISPATCH(halve)(s, s.im.data(), made, out.im);
    }
    s.next_end += int64_t(made) * s.down - int64_t(count) * s.up;
    for (float* part : {s.re.data(), s.im.data()})
        std::memmove(part, part + count, s.length * sizeof(float));
    return made;
}

int64_t resampler::inputs_for(int64_t output_count) const {
    return (d_state.next_end + (output_count - 1) * d_state.down) / d_state.up + 1;
}

} // namespace gr::rffi
#endif
