// SPDX-License-Identifier: GPL-3.0-or-later
#include "channel.h"

#include "symbol_kernels.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace gr::rffi::phy {
namespace {

constexpr int max_terms = 2 * ht_edge;

//! Polynomials of rising degree, orthonormal over the used subcarriers.
struct polynomial_basis {
    // The same numbers twice, so that both products run along rows.
    per_subcarrier<float> by_degree[max_terms] = {}, by_bin[fft_size] = {};

    explicit polynomial_basis(int edge) {
        std::vector<int> subcarriers;
        for (int k = -edge; k <= edge; ++k)
            if (k != 0)
                subcarriers.push_back(k);
        const auto dot = [](const auto& a, const auto& b) {
            return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
        };
        const int size = subcarriers.size();
        std::vector<std::vector<double>> rows;
        std::vector<double> row(size, 1);
        for (int degree = 0; degree < size; ++degree) {
            for (const auto& lower : rows) {
                const double overlap = dot(row, lower);
                for (int i = 0; i < size; ++i)
                    row[i] -= overlap * lower[i];
            }
            const double length = std::sqrt(dot(row, row));
            for (int i = 0; i < size; ++i)
                by_degree[degree](subcarriers[i]) =
                    by_bin[subcarriers[i] & (fft_size - 1)][degree] = row[i] /= length;
            rows.push_back(row);
            for (int i = 0; i < size; ++i)
                row[i] *= subcarriers[i];
        }
    }
};

//! exp(j k step_rad) on subcarrier k.
spectrum phase_ramp(double step_rad) {
    spectrum ramp;
    fill_rotation(ramp.data(), fft_size / 2 + 1, step_rad);
    for (int k = 1; k <= fft_size / 2; ++k)
        ramp(-k) = std::conj(ramp(k));
    return ramp;
}

} // namespace

float mean_power(const spectrum& channel, int edge_subcarrier) {
    return energy(channel.data(), fft_size) / (2 * edge_subcarrier);
}

void advance_window(spectrum& channel, double samples) {
    derotate(channel.data(), 0, phase_ramp(-two_pi * samples / fft_size).data(), channel.data());
}

void smooth(spectrum& channel, int edge_subcarrier, float noise_power) {
    static const polynomial_basis legacy_basis(legacy_edge), ht_basis(ht_edge);
    const polynomial_basis& basis = edge_subcarrier == ht_edge ? ht_basis : legacy_basis;
    const int size = 2 * edge_subcarrier;

    // The mean delay is a phase ramp that would take many terms to follow.
    const complex turn =
        dot(&channel[1], &channel[0], fft_size - 1) + channel(0) * std::conj(channel(-1));
    const spectrum unturn = phase_ramp(-std::arg(turn));

    spectrum level, terms;
    derotate(channel.data(), 0, unturn.data(), level.data());
    combine_rows(level.data(), basis.by_bin, fft_size, terms);
    // Mallows' Cp: a term is worth keeping if it removes more error than twice the noise.
    int kept = 1;
    float benefit = 0, best_benefit = 0;
    for (int degree = 1; degree < size; ++degree) {
        benefit += std::norm(terms[degree]) - 2 * noise_power;
        if (benefit > best_benefit) {
            best_benefit = benefit;
            kept = degree + 1;
        }
    }
    combine_rows(terms.data(), basis.by_degree, kept, level);
    for (int bin = 0; bin < fft_size; ++bin)
        channel[bin] = level[bin] * std::conj(unturn[bin]);
}

void delay_profile::measure(const spectrum& channel, float noise_power, int window_advance) {
    // The band's sharp edges would ring across all delays without a taper.
    static const auto taper = [] {
        spectrum window{};
        for (int k = -legacy_edge; k <= legacy_edge; ++k)
            window(k) = std::cos(two_pi / 4 * k / (legacy_edge + 1)) / std::sqrt(legacy_edge);
        return window;
    }();
    spectrum mirrored_taps;
    transform_derotated(channel.data(), 0, taper, mirrored_taps);
    for (int i = 0; i < int(d_power.size()); ++i) {
        const int tap = i + earliest_delay + window_advance;
        d_power[i] =
            std::max(0.0f, std::norm(mirrored_taps[-tap & (fft_size - 1)]) - 5 * noise_power);
    }
}

int delay_profile::best_window_advance(int guard_samples) const {
    // Opening one sample earlier is worth it while more power arrives too early than too late.
    constexpr int usual_advance = 4;
    std::array<float, std::tuple_size_v<decltype(d_power)> + 1> sums{};
    std::partial_sum(d_power.begin(), d_power.end(), sums.begin() + 1);
    const auto power_before = [&](int delay) { return sums[delay - earliest_delay]; };
    const float total = power_before(earliest_delay + d_power.size());
    const float margin = 2e-3f * total;
    const auto excess_early = [&](int advance) {
        return power_before(-advance) - (total - power_before(guard_samples - advance));
    };
    int advance = usual_advance;
    while (advance < long_guard_samples && excess_early(advance) > margin)
        ++advance;
    while (advance > -usual_advance && excess_early(advance - 1) < -margin)
        --advance;
    return advance;
}

} // namespace gr::rffi::phy
