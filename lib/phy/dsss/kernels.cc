// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/dsss/kernels.cc"
#include <hwy/foreach_target.h>

#include "phy/complexes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::dsss::HWY_NAMESPACE {

using namespace phy::HWY_NAMESPACE;

HWY_INLINE complexes get(planar from) {
    return {hn::LoadU(d, from.re), hn::LoadU(d, from.im)};
}

HWY_INLINE void put(const complexes& z, planar to) {
    hn::StoreU(z.re, d, to.re);
    hn::StoreU(z.im, d, to.im);
}

//! The signs are real, so the samples' parts can stay interleaved.
HWY_INLINE floats despread_parts(const complex* samples, int part) {
    const auto pair = [&](int i) HWY_ATTR {
        const float* parts = reinterpret_cast<const float*>(samples) + part;
        return hn::LoadU(d, parts + 2 * despread_added[i]) -
               hn::LoadU(d, parts + 2 * despread_subtracted[i]);
    };
    return (pair(0) + pair(1) + pair(2)) + (pair(3) + pair(4) + pair(5));
}

void despread_power(const complex* samples, int symbol_count, delay_profile& out) {
    // Two symbols fill whole vectors.
    constexpr int symbol_parts = 2 * barker_samples;
    HWY_ALIGN float sums[2 * symbol_parts];
    for (int part = 0; part < 2 * symbol_parts; part += lanes) {
        floats sum = hn::Zero(d);
        for (int symbol = 0; symbol < symbol_count; symbol += 2) {
            const floats z = despread_parts(samples + symbol * barker_samples, part);
            sum = hn::MulAdd(z, z, sum);
        }
        hn::Store(sum, d, sums + part);
    }
    for (int n = 0; n < barker_samples; ++n)
        out[n] = (sums[2 * n] + sums[symbol_parts + 2 * n]) +
                 (sums[2 * n + 1] + sums[symbol_parts + 2 * n + 1]);
}

void despread(const complex* samples, int symbol_count, complex* out) {
    for (int symbol = 0; symbol < symbol_count; ++symbol)
        for (int part = 0; part < 2 * rake_fingers; part += lanes)
            hn::StoreU(despread_parts(samples + symbol * barker_samples, part), d,
                       reinterpret_cast<float*>(out + symbol * rake_fingers) + part);
}

void rake_turns(const complex* fingers, int symbol_count, const rake& weights, complex* out) {
    constexpr hn::CappedTag<float, rake_fingers> r;
    for (int symbol = 0; symbol < symbol_count; ++symbol) {
        auto re = hn::Zero(r), im = hn::Zero(r);
        for (size_t i = 0; i < rake_fingers; i += hn::MaxLanes(r)) {
            const auto* parts = reinterpret_cast<const float*>(fingers + symbol * rake_fingers + i);
            decltype(re) a_re, a_im, b_re, b_im;
            hn::LoadInterleaved2(r, parts, a_re, a_im);
            hn::LoadInterleaved2(r, parts + 2 * rake_fingers, b_re, b_im);
            const auto weight = hn::LoadU(r, &weights[i]);
            re = hn::MulAdd(weight, hn::MulAdd(b_re, a_re, b_im * a_im), re);
            im = hn::MulAdd(weight, hn::NegMulAdd(b_re, a_im, b_im * a_re), im);
        }
        out[symbol] = {hn::GetLane(hn::SumOfLanes(r, re)), hn::GetLane(hn::SumOfLanes(r, im))};
    }
}

void derotate(const complex* samples, int count, const complex& dc, const complex* rotation,
              const complex& gain, float max_power, planar out) {
    const complexes offset = broadcast(dc), factor = broadcast(gain);
    for (int n = 0; n < count; n += lanes) {
        const complexes z =
            times(minus(load(samples + n), offset), times(load(rotation + n), factor));
        const auto is_sound = norm(z) <= hn::Set(d, max_power);
        put({hn::IfThenElseZero(is_sound, z.re), hn::IfThenElseZero(is_sound, z.im)}, out + n);
    }
}

constexpr int position_bits = 32, phase_bits = 8, tap_count = 2 * interpolation_reach;

//! A windowed sinc for each fraction of a sample.
struct alignas(64) interpolator {
    float taps[1 << phase_bits][tap_count];

    interpolator() {
        for (int phase = 0; phase < 1 << phase_bits; ++phase)
            for (int i = 0; i < tap_count; ++i) {
                const double x = i + 1 - interpolation_reach - (phase + 0.5) / (1 << phase_bits);
                const double angle = two_pi / 2 * x, edge = x / interpolation_reach;
                constexpr double steepness = 4.2;
                taps[phase][i] = std::sin(angle) / angle / std::cosh(steepness) *
                                 std::cosh(steepness * std::sqrt(1 - edge * edge));
            }
    }
};

//! `count` outputs from `position` on, each spread over `lanes / count` lanes.
template <int count>
HWY_INLINE complexes interpolated(const interpolator& table, planar in, int64_t position,
                                  int64_t step) {
    if constexpr (count > 1) {
        return fold(interpolated<count / 2>(table, in, position, step),
                    interpolated<count / 2>(table, in, position + count / 2 * step, step));
    } else {
        const float* taps = table.taps[uint32_t(position) >> (position_bits - phase_bits)];
        in = in + ((position >> position_bits) + 1 - interpolation_reach);
        complexes sum = get(in);
        sum = {sum.re * hn::Load(d, taps), sum.im * hn::Load(d, taps)};
        for (int i = lanes; i < tap_count; i += lanes) {
            const complexes z = get(in + i);
            const floats tap = hn::Load(d, taps + i);
            sum = {hn::MulAdd(z.re, tap, sum.re), hn::MulAdd(z.im, tap, sum.im)};
        }
        return sum;
    }
}

void interpolate(planar in, double first, double step, int count, planar out) {
    static const interpolator table;
    constexpr double one = int64_t{1} << position_bits;
    const int64_t position = first * one, whole_step = step * one;
    for (int n = 0; n < count; n += lanes)
        put(interpolated<lanes>(table, in, position + n * whole_step, whole_step), out + n);
}

void filter(planar in, const complex* taps, int tap_count, int count, output mode, planar out) {
    for (int n = 0; n < count; n += 4 * lanes) {
        complexes sums[4];
        for (int k = 0; k < 4; ++k)
            sums[k] = mode == output::add ? get(out + (n + k * lanes)) : broadcast(0);
        for (int i = 0; i < tap_count; ++i)
            for (int k = 0; k < 4; ++k)
                sums[k] = add_product(sums[k], get(in + (n + k * lanes + i)), broadcast(taps[i]));
        for (int k = 0; k < 4; ++k)
            put(sums[k], out + (n + k * lanes));
    }
}

word_match nearest_word(planar received, const complex& carrier, planar sent, word_table& table) {
    planar_array<word_table::max_chips> symbol;
    for (int n = 0; n < cck_chips; n += lanes) {
        complexes echoes = broadcast(0);
        for (int age = table.echo_chips; age > 0; --age)
            echoes = plus(echoes, times(get(table.echo.at(age + n)), broadcast(sent[-age])));
        put(minus(times(get(received + n), broadcast(std::conj(carrier))), echoes), symbol.at(n));
    }

    // A score carries its word in its lowest bits, so that one maximum finds both.
    const hn::RebindToSigned<decltype(d)> integers;
    const auto word_bits = hn::Set(integers, word_table::max_words - 1);
    HWY_ALIGN float re[word_table::max_words], im[word_table::max_words];
    floats best = hn::Set(d, hwy::LowestValue<float>());
    for (int word = 0; word < table.word_count; word += lanes) {
        complexes sum = broadcast(0);
        for (int n = 0; n < cck_chips; ++n)
            sum = add_correlation(sum, broadcast(symbol[n]), get(table.chips[n].at(word)));
        put(sum, planar{re, im} + word);
        const floats score =
            hn::Max(hn::Abs(sum.re), hn::Abs(sum.im)) - hn::LoadU(d, &table.half_energy[word]);
        const auto coarse = hn::AndNot(word_bits, hn::BitCast(integers, score));
        best = hn::Max(
            best, hn::BitCast(d, hn::Or(coarse, hn::Iota(integers, 0) + hn::Set(integers, word))));
    }
    const int word =
        hn::GetLane(hn::BitCast(integers, hn::MaxOfLanes(d, best))) & (table.word_count - 1);
    return {{re[word], im[word]}, word};
}

void inner_products(const planar_pair* signals, int signal_count, int count, complex* out) {
    for (int i = 0; i < signal_count; ++i)
        for (int j = 0; j <= i; ++j) {
            complexes sums[] = {broadcast(0), broadcast(0)};
            for (int n = 0; n < count; n += lanes)
                for (int k = 0; k < 2; ++k)
                    sums[k] =
                        add_correlation(sums[k], get(signals[i][k] + n), get(signals[j][k] + n));
            out[i * signal_count + j] = total(plus(sums[0], sums[1]));
        }
}

} // namespace gr::rffi::phy::dsss::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy::dsss {

HWY_EXPORT(despread_power);
HWY_EXPORT(despread);
HWY_EXPORT(rake_turns);
HWY_EXPORT(derotate);
HWY_EXPORT(interpolate);
HWY_EXPORT(filter);
HWY_EXPORT(nearest_word);
HWY_EXPORT(inner_products);

delay_profile despread_power(const complex* samples, int symbol_count) {
    delay_profile profile;
    HWY_DYNAMIC_DISPATCH(despread_power)(samples, symbol_count, profile);
    return profile;
}

void despread(const complex* samples, int symbol_count, complex* out) {
    HWY_DYNAMIC_DISPATCH(despread)(samples, symbol_count, out);
}

void rake_turns(const complex* fingers, int symbol_count, const rake& weights, complex* out) {
    HWY_DYNAMIC_DISPATCH(rake_turns)(fingers, symbol_count, weights, out);
}

void derotate(const complex* samples, int count, const complex& dc, const complex* rotation,
              const complex& gain, float max_power, planar out) {
    HWY_DYNAMIC_DISPATCH(derotate)(samples, count, dc, rotation, gain, max_power, out);
}

void interpolate(planar in, double first, double step, int count, planar out) {
    HWY_DYNAMIC_DISPATCH(interpolate)(in, first, step, count, out);
}

void filter(planar in, const complex* taps, int tap_count, int count, output mode, planar out) {
    HWY_DYNAMIC_DISPATCH(filter)(in, taps, tap_count, count, mode, out);
}

word_match nearest_word(planar received, const complex& carrier, planar sent, word_table& table) {
    return HWY_DYNAMIC_DISPATCH(nearest_word)(received, carrier, sent, table);
}

void inner_products(const planar_pair* signals, int signal_count, int count, complex* out) {
    HWY_DYNAMIC_DISPATCH(inner_products)(signals, signal_count, count, out);
}

} // namespace gr::rffi::phy::dsss
#endif
