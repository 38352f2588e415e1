// SPDX-License-Identifier: GPL-3.0-or-later
#include "extremes.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/extremes.cc"
#include <hwy/foreach_target.h>

#include "complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

//! Up to a vector of samples, and `filler` in the other lanes.
HWY_INLINE complexes load_some(const complex* from, int count, complex filler) {
    if (HWY_LIKELY(count >= lanes))
        return load(from);
    complex padded[lanes];
    std::fill(std::copy_n(from, count, padded), padded + lanes, filler);
    return load(padded);
}

HWY_INLINE floats least_change(floats least, floats a, floats b) {
    return hn::IfThenElse(a == b, least, hn::Min(least, hn::Abs(a - b)));
}

extent measure_extent(const complex* samples, int count) {
    complexes sum = broadcast(0), high = broadcast({-INFINITY, -INFINITY}),
              low = broadcast({INFINITY, INFINITY});
    floats step = hn::Set(d, INFINITY);
    const complex last = count ? samples[count - 1] : 0;
    int n = 0;
    for (; n < count; n += lanes) {
        const complexes z = load_some(samples + n, count - n, last);
        const complexes next = load_some(samples + n + 1, count - n - 1, last);
        sum = plus(sum, z);
        high = {hn::Max(high.re, z.re), hn::Max(high.im, z.im)};
        low = {hn::Min(low.re, z.re), hn::Min(low.im, z.im)};
        step = hn::Min(
            step, least_change(least_change(hn::Set(d, INFINITY), z.re, next.re), z.im, next.im));
    }
    const complex total(hn::GetLane(hn::SumOfLanes(d, sum.re)),
                        hn::GetLane(hn::SumOfLanes(d, sum.im)));
    return {(total - last * float(n - count)) / float(std::max(count, 1)),
            {hn::GetLane(hn::MaxOfLanes(d, high.re)), hn::GetLane(hn::MaxOfLanes(d, high.im))},
            {hn::GetLane(hn::MinOfLanes(d, low.re)), hn::GetLane(hn::MinOfLanes(d, low.im))},
            hn::GetLane(hn::MinOfLanes(d, step))};
}

crowding count_crowding(const complex* samples, int count, const extent& range) {
    const complex up = range.high - range.mean, down = range.mean - range.low;
    const floats corner =
        hn::Set(d, std::sqrt(2.0f) * std::max({up.real(), up.imag(), down.real(), down.imag()}));
    const floats high = hn::Set(d, range.highest()), low = hn::Set(d, range.lowest());
    const floats width = hn::Set(d, near_limit_width(range));
    size_t at = 0, at_or_near = 0, in_corners = 0;
    for (int n = 0; n < count; n += lanes) {
        const complexes z = load_some(samples + n, count - n, {NAN, NAN});
        for (const floats& part : {z.re, z.im}) {
            at += hn::CountTrue(d, hn::Or(part == high, part == low));
            at_or_near += hn::CountTrue(d, hn::Or(part > high - width, part < low + width));
        }
        const complexes centred = minus(z, broadcast(range.mean));
        in_corners += hn::CountTrue(d, hn::Abs(centred.re) + hn::Abs(centred.im) > corner);
    }
    return {int(at), int(at_or_near) - int(at), int(in_corners)};
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(measure_extent);
HWY_EXPORT(count_crowding);

extent measure_extent(const complex* samples, int count) {
    return HWY_DYNAMIC_DISPATCH(measure_extent)(samples, count);
}

crowding count_crowding(const complex* samples, int count, const extent& range) {
    return HWY_DYNAMIC_DISPATCH(count_crowding)(samples, count, range);
}

} // namespace gr::rffi::phy
#endif
