// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernels.h"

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
    complex result(hn::GetLane(hn::SumOfLanes(d, sum.re)), hn::GetLane(hn::SumOfLanes(d, sum.im)));
    for (; n < count; ++n)
        result += (a[n] - dc) * std::conj(b[n] - dc);
    return result;
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(dot);

complex dot(const complex* a, const complex* b, int count, const complex& dc) {
    return HWY_DYNAMIC_DISPATCH(dot)(a, b, count, dc);
}

void fill_rotation(complex* out, int count, double step_rad) {
    // Doubling the filled part keeps the products independent, and their errors from piling up.
    out[0] = 1;
    auto turn = std::polar(1.0, step_rad);
    for (int filled = 1; filled < count; filled *= 2, turn *= turn)
        std::transform(out, out + std::min(filled, count - filled), out + filled,
                       [by = complex(turn)](complex value) { return value * by; });
}

} // namespace gr::rffi::phy
#endif
