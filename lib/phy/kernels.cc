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

void fill_powers(const complex* samples, int count, float* out) {
    for (int n = 0; n < count; n += lanes)
        hn::StoreU(norm(load(samples + n)), d, out + n);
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

void subtract_fitted(complex* samples, const complex* tone, int count) {
    // The ramp runs from -1 to 1, so that its mean is 0 and its mean square 1/3.
    const float step = 2.0f / count, middle = (count - 1) / 2.0f;
    const auto ramps = [&](int n) HWY_ATTR { return hn::Iota(d, n - middle) * hn::Set(d, step); };
    const int whole = count - count % lanes;

    complexes flat_sums = broadcast(0), ramp_sums = broadcast(0);
    for (int n = 0; n < whole; n += lanes) {
        const complexes seen = times(load(samples + n), conjugate(load(tone + n)));
        flat_sums = plus(flat_sums, seen);
        ramp_sums = plus(ramp_sums, scaled(seen, ramps(n)));
    }
    complex level = total(flat_sums), slope = total(ramp_sums);
    for (int n = whole; n < count; ++n) {
        level += samples[n] * std::conj(tone[n]);
        slope += samples[n] * std::conj(tone[n]) * ((n - middle) * step);
    }
    level /= count;
    slope /= count / 3.0f;

    for (int n = 0; n < whole; n += lanes) {
        const complexes line = plus(broadcast(level), scaled(broadcast(slope), ramps(n)));
        store(minus(load(samples + n), times(line, load(tone + n))), samples + n);
    }
    for (int n = whole; n < count; ++n)
        samples[n] -= (level + slope * ((n - middle) * step)) * tone[n];
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(dot);
HWY_EXPORT(mean);
HWY_EXPORT(fill_powers);
HWY_EXPORT(index_of_highest);
HWY_EXPORT(fill_rotation);
HWY_EXPORT(subtract_fitted);

complex dot(const complex* a, const complex* b, int count, const complex& dc) {
    return HWY_DYNAMIC_DISPATCH(dot)(a, b, count, dc);
}

complex mean(const complex* samples, int count) {
    return HWY_DYNAMIC_DISPATCH(mean)(samples, count);
}

void fill_powers(const complex* samples, int count, float* out) {
    HWY_DYNAMIC_DISPATCH(fill_powers)(samples, count, out);
}

int index_of_highest(const float* values, int count) {
    return HWY_DYNAMIC_DISPATCH(index_of_highest)(values, count);
}

void fill_rotation(complex* out, int count, double step_rad, const complex& first) {
    HWY_DYNAMIC_DISPATCH(fill_rotation)(out, count, step_rad, first);
}

void subtract_fitted(complex* samples, const complex* tone, int count) {
    HWY_DYNAMIC_DISPATCH(subtract_fitted)(samples, tone, count);
}

} // namespace gr::rffi::phy
#endif
