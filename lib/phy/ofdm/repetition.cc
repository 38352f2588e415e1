// SPDX-License-Identifier: GPL-3.0-or-later
#include "repetition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/ofdm/repetition.cc"
#include <hwy/foreach_target.h>

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

constexpr int long_symbol_periods = fft_size / period_samples;

HWY_INLINE floats get(const period_series& series, int period) {
    return hn::LoadU(d, series.at(period));
}

HWY_INLINE complexes get(const complex_series& series, int period) {
    return {get(series.re, period), get(series.im, period)};
}

HWY_INLINE void put(floats values, period_series& series, int period) {
    hn::Store(values, d, series.at(period));
}

HWY_INLINE void put(const complexes& values, complex_series& series, int period) {
    put(values.re, series.re, period);
    put(values.im, series.im, period);
}

struct raw_sums {
    complexes total, near, far;
    floats energy;
};

/*!
 * Sums `count` vectors of samples, starting at the n-th sample, into one vector. Folding pairs of
 * vectors takes a third of the shuffles that summing each across its lanes would.
 */
template <int count>
HWY_INLINE raw_sums sum_vectors(const complex* samples, int n, spectrum& recent) {
    if constexpr (count > 1) {
        const raw_sums a = sum_vectors<count / 2>(samples, n, recent);
        const raw_sums b = sum_vectors<count / 2>(samples, n + count / 2 * lanes, recent);
        return {fold(a.total, b.total), fold(a.near, b.near), fold(a.far, b.far),
                fold(a.energy, b.energy)};
    } else {
        // The ring keeps each vector's real parts, then its imaginary ones.
        auto* const far = reinterpret_cast<float*>(&recent(n));
        auto* const near = reinterpret_cast<float*>(&recent(n - period_samples));
        const complexes z = load(samples + n), zero = broadcast(0);
        const raw_sums sums = {
            z, add_correlation(zero, z, {hn::Load(d, near), hn::Load(d, near + lanes)}),
            add_correlation(zero, z, {hn::Load(d, far), hn::Load(d, far + lanes)}), norm(z)};
        hn::Store(z.re, d, far);
        hn::Store(z.im, d, far + lanes);
        return sums;
    }
}

void sum_periods(const complex* samples, int period_count, repetition& r) {
    for (int i = 0; i < period_count; i += lanes) {
        const raw_sums sums =
            sum_vectors<period_samples>(samples, i * period_samples, r.recent_samples);
        put(sums.total, r.totals, i);
        put(sums.near, r.each.short_correlation, i);
        put(sums.far, r.each.long_correlation, i);
        put(sums.energy, r.each.energy, i);
    }
}

void remove_means(int period_count, repetition& r) {
    const floats minus_share = hn::Set(d, -1.0f / period_samples);
    // Under a strong DC the differences are all rounding. This much energy drowns that.
    const floats rounding_margin = hn::Set(d, 1 + 4e-6f);
    for (int i = 0; i < period_count; i += lanes) {
        const complexes total = get(r.totals, i);
        const complexes minus_mean = {total.re * minus_share, total.im * minus_share};
        put(add_correlation(get(r.each.short_correlation, i), minus_mean, get(r.totals, i - 1)),
            r.each.short_correlation, i);
        put(add_correlation(get(r.each.long_correlation, i), minus_mean,
                            get(r.totals, i - long_symbol_periods)),
            r.each.long_correlation, i);
        put(hn::MulAdd(get(r.each.energy, i), rounding_margin, norm(total) * minus_share),
            r.each.energy, i);
    }
}

// Summed afresh: a running sum would remember a NaN, or a strong burst's rounding.
void sum_last_four(const period_series& each, int period_count, period_series& out) {
    for (int i = 0; i < period_count; i += lanes)
        put((get(each, i) + get(each, i - 1)) + (get(each, i - 2) + get(each, i - 3)), out, i);
}

//! A correlation, and twice the energy that it would equal if the samples repeated exactly.
struct window {
    complexes correlation;
    floats energy;
};

HWY_INLINE window short_window(const repetition_sums& four, int end) {
    return {plus(get(four.short_correlation, end), get(four.short_correlation, end - 4)),
            get(four.energy, end) + get(four.energy, end - 1) + get(four.energy, end - 4) +
                get(four.energy, end - 5)};
}

HWY_INLINE window long_window(const repetition_sums& four, int end) {
    return {get(four.long_correlation, end),
            get(four.energy, end) + get(four.energy, end - long_symbol_periods)};
}

HWY_INLINE floats score(const complexes& correlation, floats energy) {
    const floats scale = hn::Set(d, 2) / energy;
    return norm({correlation.re * scale, correlation.im * scale});
}

HWY_INLINE floats score_if_new(const window& now, const window& before, float min_correlation) {
    const floats threshold = hn::Set(d, min_correlation * min_correlation);
    const floats repeated = score(now.correlation, now.energy);
    // After a much stronger burst, the window before says nothing about tones.
    const auto was_there =
        hn::And(before.energy < now.energy + now.energy,
                score(minus(now.correlation, before.correlation), now.energy) < threshold);
    return hn::IfThenElseZero(hn::AndNot(was_there, repeated > threshold), repeated);
}

void score_windows(int period_count, repetition& r) {
    for (int i = 0; i < period_count; i += lanes) {
        const int short_end = i - long_peak_periods, start = short_end - short_field_periods;
        const window shorts = short_window(r.last_four, short_end);
        const window before = short_window(r.last_four, start);
        put(score_if_new(shorts, before, min_short_correlation), r.short_score, i);
        put(hn::IfThenElseZero(shorts.energy > before.energy * hn::Set(d, min_power_rise),
                               hn::Set(d, 1)),
            r.power_rise, i);

        const floats longs = score_if_new(long_window(r.last_four, i),
                                          long_window(r.last_four, start), min_long_correlation);
        const window latest = short_window(r.last_four, i);
        const auto unlike_short_symbols =
            score(latest.correlation, latest.energy) * hn::Set(d, 4) < longs;
        put(hn::IfThenElseZero(unlike_short_symbols, longs), r.long_score, i);
    }
}

std::array<period_series*, 5> series_of(repetition_sums& sums) {
    return {&sums.short_correlation.re, &sums.short_correlation.im, &sums.long_correlation.re,
            &sums.long_correlation.im, &sums.energy};
}

void measure_periods(const complex* samples, int period_count, repetition& r) {
    const auto each = series_of(r.each), last_four = series_of(r.last_four);
    for (size_t i = 0; i < each.size(); ++i) {
        each[i]->keep_history(r.last_period_count);
        last_four[i]->keep_history(r.last_period_count);
    }
    r.totals.re.keep_history(r.last_period_count);
    r.totals.im.keep_history(r.last_period_count);
    r.last_period_count = period_count;

    sum_periods(samples, period_count, r);
    remove_means(period_count, r);
    for (size_t i = 0; i < each.size(); ++i)
        sum_last_four(*each[i], period_count, *last_four[i]);
    score_windows(period_count, r);
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(measure_periods);

void repetition::measure(const complex* samples, int period_count) {
    HWY_DYNAMIC_DISPATCH(measure_periods)(samples, period_count, *this);
}

} // namespace gr::rffi::phy
#endif
