// SPDX-License-Identifier: GPL-3.0-or-later
#include "channel.h"

#include "elimination.h"

#include <gnuradio/rffi/frame.h>

#include <numeric>

namespace gr::rffi::phy::dsss {
namespace {

constexpr int half_taps = 2 * channel_taps;
constexpr int noise_chips = 256;
// A tap counts from this many times its estimate's variance, and from this share of the energy.
constexpr float min_tap_significance = 4, min_tap_share = 1e-5f;

/*!
 * A row for each tap: the chips' autocorrelation, and then, for each supposed shift of the carrier
 * by 0, 1, 2... MHz, the four real parts of the correlation.
 */
template <size_t shift_count>
using normal_equations = matrix<float, channel_taps, channel_taps + 4 * shift_count>;

//! A Barker symbol's first chip is its sign.
float sign_of(planar chips, int symbol) {
    return chips.re[symbol * barker_chips];
}

template <typename Equations>
void put_autocorrelation(planar chips, Equations& equations) {
    constexpr int reach = (training_margin_symbols + 1) * barker_chips;
    std::array<float, 2 * reach> by_lag{};
    for (int lag = -training_margin_symbols; lag <= training_margin_symbols; ++lag) {
        float sum = 0;
        for (int symbol = 0; symbol < training_symbols; ++symbol)
            sum += sign_of(chips, symbol) * sign_of(chips, symbol + lag);
        // A Barker code's own is 11 at 0, -1 at the other even lags, and 0 at the odd ones.
        for (int i = 1 - barker_chips; i < barker_chips; i += 2)
            by_lag[reach + lag * barker_chips + i] += i == 0 ? barker_chips * sum : -sum;
    }
    for (int row = 0; row < channel_taps; ++row)
        for (int tap = 0; tap < channel_taps; ++tap)
            equations[row][tap] = by_lag[reach + row - tap];
}

constexpr int symbol_reach = channel_taps + barker_chips + 1;
using symbol_sum = planar_array<symbol_reach>;

//! The training symbols on top of each other, without their signs.
void fold_symbols(const float* received, planar chips, float* out) {
    std::array<float, symbol_reach> sum{};
    for (int symbol = 0; symbol < training_symbols; ++symbol) {
        const float sign = sign_of(chips, symbol);
#pragma GCC unroll 36
        for (int n = 0; n < symbol_reach; ++n)
            sum[n] += sign * received[symbol * barker_chips + n];
    }
    std::copy(sum.begin(), sum.end(), out);
}

template <typename Equations>
void put_correlation(const float* folded, int column, Equations& equations) {
    std::array<float, channel_taps> sums{};
    for (int n = 0; n < barker_chips; ++n)
        for (int row = 0; row < channel_taps; ++row)
            sums[row] += barker[n] * folded[row + n];
    for (int row = 0; row < channel_taps; ++row)
        equations[row][column] = sums[row];
}

template <size_t shift_count>
normal_equations<shift_count> make_equations(half_chips& received, planar chips) {
    static const auto one_mhz_down = [] {
        symbol_sum turns;
        for (int n = 0; n < symbol_reach; ++n)
            turns.set(n, std::polar(1.0f, float(-two_pi * n / barker_chips)));
        return turns;
    }();
    normal_equations<shift_count> equations;
    put_autocorrelation(chips, equations);
    for (int half = 0; half < 2; ++half) {
        symbol_sum folded;
        fold_symbols(received[half].re, chips, folded.re);
        fold_symbols(received[half].im, chips, folded.im);
        for (size_t shift = 0; shift < shift_count; ++shift) {
            for (int n = 0; shift > 0 && n < symbol_reach; ++n)
                folded.set(n, folded[n] * one_mhz_down[n]);
            put_correlation(folded.re, channel_taps + 4 * shift + 2 * half, equations);
            put_correlation(folded.im, channel_taps + 4 * shift + 2 * half + 1, equations);
        }
    }
    return equations;
}

float unexplained_power(half_chips& received, planar chips, const chip_response& response) {
    constexpr int first = (training_chips - noise_chips) / 2;
    half_chips expected;
    response.carry(chips + first, 0, noise_chips, expected);
    std::array<float, 16> sums{};
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < noise_chips; n += sums.size())
            for (size_t i = 0; i < sums.size(); ++i)
                sums[i] += std::norm(received[half][first + n + i] - expected[half][n + i]);
    return std::reduce(sums.begin(), sums.end()) /
           (2 * noise_chips * (1 - float{channel_taps} / training_chips));
}

//! The energy that the response leaves unexplained although it comes back with every symbol.
float repeated_misfit(half_chips& received, planar chips, const channel& estimate) {
    constexpr int lag_count = 3 * barker_chips;
    half_chips left;
    estimate.response.carry(chips, 0, training_chips, left);
    float energy = 0;
    for (int half = 0; half < 2; ++half) {
        for (int n = 0; n < training_chips + symbol_reach; ++n)
            left[half].set(n, n < training_chips ? received[half][n] - left[half][n] : 0);
        for (const float* part : {left[half].re, left[half].im})
            for (const int first_chip : {barker_chips, barker_chips - lag_count}) {
                float sum[symbol_reach];
                fold_symbols(part, chips + first_chip, sum);
                energy = std::inner_product(sum, sum + lag_count, sum, energy);
            }
    }
    return energy / training_symbols - 2 * (2 * lag_count - channel_taps) * estimate.noise;
}

} // namespace

void chip_response::drop_outer_taps(float min_power) {
    const auto is_weak = [&](int tap) {
        return !(std::norm(taps[0][tap]) + std::norm(taps[1][tap]) > min_power);
    };
    for (; first < early_taps && is_weak(first); ++first)
        taps[0][first] = taps[1][first] = 0;
    for (; end > early_taps + 1 && is_weak(end - 1); --end)
        taps[0][end - 1] = taps[1][end - 1] = 0;
}

float chip_response::energy() const {
    float sum = 0;
    for (int k = 2 * first; k < 2 * end; ++k)
        sum += std::norm(half_chip(k));
    return sum;
}

float chip_response::gain_at(float offset_hz) const {
    constexpr float half_chip_rate_hz = half_chips_per_sample * sample_rate_hz;
    const complex turn = std::polar(1.0f, float(-two_pi) * offset_hz / half_chip_rate_hz);
    complex sum = 0;
    for (int k = 2 * end - 1; k >= 2 * first; --k)
        sum = sum * turn + half_chip(k);
    return std::sqrt(std::norm(sum)) / 2;
}

float chip_response::mean_delay() const {
    float sum = 0;
    for (int k = 2 * first; k < 2 * end; ++k)
        sum += k * std::norm(half_chip(k));
    return sum / energy() / 2;
}

float chip_response::first_path() const {
    std::array<float, half_taps + 2> size{};
    for (int k = 2 * first; k < 2 * end; ++k)
        size[k + 1] = std::sqrt(std::norm(half_chip(k)));
    const float least = 0.4f * *std::max_element(size.begin(), size.end());
    for (int k = 0; k < half_taps; ++k)
        if (const float before = size[k], top = size[k + 1], after = size[k + 2];
            top > least && top > after)
            return (k + (after - before) / (2 * (2 * top - before - after))) / 2;
    return early_taps;
}

chip_response chip_response::slope() const {
    // The central difference of eighth order, for steps of half a chip.
    constexpr std::array<float, 4> weights = {8.0f / 5, -2.0f / 5, 8.0f / 105, -1.0f / 140};
    const auto at = [&](int k) { return k >= 0 && k < half_taps ? half_chip(k) : 0; };
    chip_response result = {{}, std::max(0, first - 1), std::min(channel_taps, end + 1)};
    for (int k = 2 * result.first; k < 2 * result.end; ++k)
        for (int i = 1; i <= int(weights.size()); ++i)
            result.taps[k % 2][k / 2] += weights[i - 1] * (at(k + i) - at(k - i));
    return result;
}

chip_response chip_response::conjugate() const {
    chip_response result = *this;
    for (auto& half : result.taps)
        for (complex& tap : half)
            tap = std::conj(tap);
    return result;
}

bool chip_response::lies_at_band_edge() const {
    // From one half chip to the next, a narrow band past 5.5 MHz turns by over a right angle.
    constexpr float least_coherence = 0.75f;
    complex turn = 0;
    for (int k = 1; k < half_taps; ++k)
        turn += half_chip(k) * std::conj(half_chip(k - 1));
    return turn.real() < 0 && std::abs(turn) > least_coherence * energy();
}

void chip_response::carry(planar chips, int first_chip, int count, half_chips& out) const {
    for (int half = 0; half < 2; ++half) {
        std::array<complex, channel_taps> reversed;
        std::reverse_copy(taps[half].begin() + first, taps[half].begin() + end, reversed.begin());
        filter(chips + (first_chip + 1 - end), reversed.data(), end - first, count, output::replace,
               out[half].at(first_chip));
    }
}

channel estimate_channel(half_chips& received, planar chips) {
    auto equations = make_equations<1>(received, chips);
    solve(equations);

    chip_response response = {{}, 0, channel_taps};
    for (int k = 0; k < half_taps; ++k) {
        const float* parts = &equations[k / 2][channel_taps + 2 * (k % 2)];
        response.taps[k % 2][k / 2] = {parts[0], parts[1]};
    }
    const float noise = unexplained_power(received, chips, response);
    response.drop_outer_taps(std::max(min_tap_significance * 2 * noise / training_chips,
                                      min_tap_share * response.energy()));
    return {response, noise};
}

bool is_off_channel(half_chips& received, planar chips, const channel& estimate) {
    // Echoes mimic such a shift to no better than 20 dB. Chance gains a few times the noise.
    constexpr float most_snr = 150, least_gain = 16;
    // A shift mimics an echo beyond the response's taps too, but only in part.
    constexpr float least_share = 0.7f;
    if (estimate.response.lies_at_band_edge())
        return true;
    if (estimate.snr() > most_snr)
        return false;
    const auto equations = make_equations<barker_chips>(received, chips);
    auto taps = equations;
    solve(taps);
    std::array<float, barker_chips> explained{};
    for (int row = 0; row < channel_taps; ++row)
        for (size_t column = channel_taps; column < taps[row].size(); ++column)
            explained[(column - channel_taps) / 4] += taps[row][column] * equations[row][column];
    const float gain = *std::max_element(explained.begin(), explained.end()) - explained[0];
    return gain > least_gain * estimate.noise &&
           gain > least_share * repeated_misfit(received, chips, estimate);
}

} // namespace gr::rffi::phy::dsss
