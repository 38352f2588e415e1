// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernels.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/kernels.cc"
#include <hwy/foreach_target.h>

#include "complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

complex dot(const complex* a, const complex* b, int count, const complex& dc) {
    complexes sum = broadcast(0);
    int n = 0;
    for (; n + lanes <= count; n += lanes)
        sum = add_correlation(sum, minus(load(a + n), broadcast(dc)),
                              minus(load(b + n), broadcast(dc)));
    complex result = total(sum);
    for (; n < count; ++n)
        result += (a[n] - dc) * std::conj(b[n] - dc);
    return result;
}

complex mean(const complex* samples, int count) {
    complexes sum = broadcast(0);
    int n = 0;
    for (; n + lanes <= count; n += lanes)
        sum = plus(sum, load(samples + n));
    return std::accumulate(samples + n, samples + count, total(sum)) / float(std::max(count, 1));
}

int index_of_highest(const float* values, int count) {
    floats highest = hn::Zero(d);
    for (int n = 0; n < count; n += lanes) {
        const floats next = hn::LoadU(d, values + n);
        highest = hn::IfThenElse(next > highest, next, highest);
    }
    highest = hn::MaxOfLanes(d, highest);
    for (int n = 0; n < count; n += lanes)
        if (const auto lane = hn::FindFirstTrue(d, hn::LoadU(d, values + n) == highest); lane >= 0)
            return n + lane;
    return 0;
}

void fill_rotation(complex* out, int count, double step_rad, const complex& first) {
    // Doubling the filled part keeps the products independent, and their errors from piling up.
    out[0] = first;
    auto turn = std::polar(1.0, step_rad);
    for (int filled = 1; filled < count; filled *= 2, turn *= turn) {
        const int more = std::min(filled, count - filled);
        int n = 0;
        for (; n + lanes <= more; n += lanes)
            store(times(load(out + n), broadcast(complex(turn))), out + filled + n);
        for (; n < more; ++n)
            out[filled + n] = out[n] * complex(turn);
    }
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(dot);
HWY_EXPORT(mean);
HWY_EXPORT(index_of_highest);
HWY_EXPORT(fill_rotation);

complex dot(const complex* a, const complex* b, int count, const complex& dc) {
    return HWY_DYNAMIC_DISPATCH(dot)(a, b, count, dc);
}

complex mean(const complex* samples, int count) {
    return HWY_DYNAMIC_DISPATCH(mean)(samples, count);
}

int index_of_highest(const float* values, int count) {
    return HWY_DYNAMIC_DISPATCH(index_of_highest)(values, count);
}

void fill_rotation(complex* out, int count, double step_rad, const complex& first) {
    HWY_DYNAMIC_DISPATCH(fill_rotation)(out, count, step_rad, first);
}

} // namespace gr::rffi::phy
#endif
