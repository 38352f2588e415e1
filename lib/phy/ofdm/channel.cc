// SPDX-License-Identifier: GPL-3.0-or-later
#include "channel.h"

#include "phy/kernels.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace gr::rffi::phy {
namespace {

constexpr int max_terms = 2 * ht_edge;

//! Polynomials of rising degree, orthonormal over the used subcarriers.
struct polynomial_basis {
    std::vector<int> subcarriers;
    // The same numbers twice, so that both products run along rows.
    alignas(64) float by_degree[max_terms][max_terms] = {};
    alignas(64) float by_subcarrier[max_terms][max_terms] = {};

    explicit polynomial_basis(int edge) {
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
                by_degree[degree][i] = by_subcarrier[i][degree] = row[i] /= length;
            rows.push_back(row);
            for (int i = 0; i < size; ++i)
                row[i] *= subcarriers[i];
        }
    }
};

struct split_vector {
    std::array<float, max_terms> re{}, im{};

    void add(complex factor, const float (&row)[max_terms]) {
        for (int i = 0; i < max_terms; ++i) {
            re[i] += factor.real() * row[i];
            im[i] += factor.imag() * row[i];
        }
    }
    complex operator[](int i) const { return {re[i], im[i]}; }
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
    const spectrum ramp = phase_ramp(-two_pi * samples / fft_size);
    for (int bin = 0; bin < fft_size; ++bin)
        channel[bin] *= ramp[bin];
}

void smooth(spectrum& channel, int edge_subcarrier, float noise_power) {
    static const polynomial_basis legacy_basis(legacy_edge), ht_basis(ht_edge);
    const polynomial_basis& basis = edge_subcarrier == ht_edge ? ht_basis : legacy_basis;
    const int size = basis.subcarriers.size();

    // The mean delay is a phase ramp that would take many terms to follow.
    complex turn;
    for (int k = -edge_subcarrier; k < edge_subcarrier; ++k)
        turn += channel(k + 1) * std::conj(channel(k));
    const spectrum ramp = phase_ramp(std::arg(turn));

    split_vector terms;
    for (int i = 0; i < size; ++i) {
        const int k = basis.subcarriers[i];
        terms.add(channel(k) * std::conj(ramp(k)), basis.by_subcarrier[i]);
    }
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
    split_vector smoothed;
    for (int degree = 0; degree < kept; ++degree)
        smoothed.add(terms[degree], basis.by_degree[degree]);
    for (int i = 0; i < size; ++i)
        channel(basis.subcarriers[i]) = smoothed[i] * ramp(basis.subcarriers[i]);
}

void delay_profile::measure(const spectrum& channel, float noise_power, int window_advance) {
    // The band's sharp edges would ring across all delays without a taper.
    static const auto taper = [] {
        per_subcarrier<float> window{};
        for (int k = -legacy_edge; k <= legacy_edge; ++k)
            window(k) = std::cos(two_pi / 4 * k / (legacy_edge + 1)) / std::sqrt(legacy_edge);
        return window;
    }();
    for (int bin = 0; bin < fft_size; ++bin)
        d_fft.input()[bin] = channel[bin] * taper[bin];
    const complex* mirrored_taps = d_fft.transform();
    for (int i = 0; i < int(d_power.size()); ++i) {
        const int tap = i + earliest_delay + window_advance;
        d_power[i] =
            std::max(0.0f, std::norm(mirrored_taps[-tap & (fft_size - 1)]) - 5 * noise_power);
    }
}

int delay_profile::best_window_advance(int guard_samples) const {
    // Opening one sample earlier is worth it while more power arrives too early than too late.
    constexpr int usual_advance = 4;
    const auto power_before = [&](int delay) {
        return std::accumulate(d_power.begin(), d_power.begin() + (delay - earliest_delay), 0.0f);
    };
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
