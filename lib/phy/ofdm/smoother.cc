// SPDX-License-Identifier: GPL-3.0-or-later
#include "smoother.h"

#include "phy/cholesky.h"
#include "phy/kernels.h"

#include <algorithm>

namespace gr::rffi::phy {

smoother::smoother(const numerology& plan, int step, bool skips_pilots)
    : d_plan(plan), d_step(step) {
    auto sign = plan.training[step / 2].begin();
    for (int index = 0; index < int(plan.subcarriers.size()); ++index) {
        const int k = plan.subcarriers[index];
        d_first_tap.push_back(int(d_trained.size()) - tap_count / 2);
        if (k % step)
            continue;
        const float value = *sign++ == '+' ? 1 : -1;
        if (skips_pilots && plan.is_pilot(k))
            continue;
        d_trained.push_back(index);
        d_trained_bins.push_back(plan.bin(k));
        d_unsent.push_back(k < plan.first_turned ? value : value * std::conj(plan.turn));
    }
    for (int& first : d_first_tap)
        first = std::clamp<int>(first, 0, d_trained.size() - tap_count);
    d_values.resize(d_trained.size());
    d_delay.resize(plan.subcarriers.back() - plan.subcarriers.front() + 1);
}

float smoother::coherence(const complex* training) const {
    const int count = d_trained.size() / d_plan.width;
    per_bin<complex> values;
    for (size_t i = 0; i < d_trained.size(); ++i)
        values[i] = training[d_trained_bins[i]] * d_unsent[i];
    float least = 1;
    for (const complex* part = &values[0]; part != &values[count * d_plan.width]; part += count) {
        const float share = std::abs(dot(part + 1, part, count - 1)) / energy(part, count);
        least = share >= 0 ? std::min(least, share) : 0;
    }
    return least;
}

const smoother::filter& smoother::filter_for(int spread, int snr_step) {
    filter& made = d_filters[spread][snr_step];
    if (!made.taps.empty())
        return made;
    // Of two subcarriers, if all delays within the spread are as likely.
    const auto correlation = [&](int index, int trained) {
        const int distance = d_plan.subcarriers[index] - d_plan.subcarriers[d_trained[trained]];
        const double x = two_pi * distance * spreads_samples[spread] / d_plan.window_samples;
        return distance ? std::sin(x) / x : 1;
    };
    using equations = cholesky<tap_count, double>;
    for (int index = 0; index < int(d_first_tap.size()); ++index) {
        const int first = d_first_tap[index];
        equations::matrix between_taps;
        equations::vector with_own;
        for (int i = 0; i < tap_count; ++i) {
            with_own[i] = correlation(index, first + i);
            for (int j = i; j < tap_count; ++j)
                between_taps[i][j] = correlation(d_trained[first + i], first + j);
            between_taps[i][i] += std::pow(10.0, -snr_step_db * (snr_step + 1) / 10.0);
        }
        const auto taps = equations(between_taps).solve(with_own);
        made.taps.emplace_back();
        for (int i = 0; i < tap_count; ++i) {
            made.taps.back()[2 * i] = made.taps.back()[2 * i + 1] = taps[i];
            made.own_share += d_trained[first + i] == index ? taps[i] : 0;
        }
    }
    return made;
}

complex smoother::filtered(const filter& by, int subcarrier_index) const {
    const auto* parts = reinterpret_cast<const float*>(&d_values[d_first_tap[subcarrier_index]]);
    const auto& taps = by.taps[subcarrier_index];
    float sums[4] = {}; // Two complex sums, as one vector.
    for (int first = 0; first < 2 * tap_count; first += 4)
        for (int i = 0; i < 4; ++i)
            sums[i] += parts[first + i] * taps[first + i];
    return {sums[0] + sums[2], sums[1] + sums[3]};
}

void smoother::estimate(const complex* training, float noise_power, complex* channel) {
    const auto& subcarriers = d_plan.subcarriers;
    const int count = d_trained.size(), lowest = subcarriers.front();
    for (int i = 0; i < count; ++i)
        d_values[i] = training[d_trained_bins[i]] * d_unsent[i];

    // The filters expect a mean delay of 0.
    fill_rotation(d_delay.data(), d_delay.size(),
                  std::arg(dot(&d_values[1], &d_values[0], count - 1)) / d_step);
    for (int i = 0; i < count; ++i)
        d_values[i] *= std::conj(d_delay[subcarriers[d_trained[i]] - lowest]);

    const float snr_db = 10 * std::log10(energy(d_values.data(), count) / (count * noise_power));
    const int snr_step = std::fmin(std::fmax(snr_db / snr_step_db - 0.5f, 0), snr_steps - 1);
    // From the widest spread down, for as long as the expected error falls.
    const filter* best = nullptr;
    float least_error = INFINITY;
    for (int spread = spreads_samples.size() - 1; spread >= 0; --spread) {
        const filter& candidate = filter_for(spread, snr_step);
        float error = 2 * noise_power * candidate.own_share;
        for (int i = 0; i < count; ++i)
            error += std::norm(filtered(candidate, d_trained[i]) - d_values[i]);
        if (best && !(error < least_error))
            break;
        best = &candidate;
        least_error = error;
    }

    const auto set = [&](int index, complex value) {
        const int k = subcarriers[index];
        value *= d_delay[k - lowest];
        channel[d_plan.bin(k)] = k < d_plan.first_turned ? value : value * d_plan.turn;
    };
    std::fill_n(channel, d_plan.fft_size(), 0);
    for (int index = 0; index < int(subcarriers.size()); ++index)
        set(index, filtered(*best, index));
    if (least_error > 2 * noise_power * count)
        for (int i = 0; i < count; ++i)
            set(d_trained[i], d_values[i]);
}

} // namespace gr::rffi::phy
