// SPDX-License-Identifier: GPL-3.0-or-later
#include "transient.h"

#include "elimination.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy::dsss {
namespace {

constexpr int term_count = transient::knots.size(), group_count = transient::group_count;
constexpr double group_samples = transient::group_chips * samples_per_chip;

// The spline is a sum of these powers of the time left until a knot. It comes to rest at sample
// 200, and its third derivative does not jump at the second knot.
struct term {
    double knot;
    int power;

    static constexpr double unit_samples = 100;

    double frequency(double sample) const { return left_to_the(power, sample); }
    double phase(double sample) const {
        return -unit_samples * left_to_the(power + 1, sample) / (power + 1);
    }
    double left_to_the(int exponent, double sample) const {
        double value = 1;
        while (exponent--)
            value *= std::max(0.0, knot - sample) / unit_samples;
        return value;
    }
};
constexpr std::array<term, term_count> terms = {{{200, 2}, {200, 3}, {160, 3}, {120, 3}, {80, 3}}};

//! Row i turns the groups' phases into the size of term i, by least squares.
auto make_estimator() {
    constexpr int unknowns = term_count + 1;
    matrix<double, unknowns, unknowns + group_count> equations{};
    for (int group = 0; group < group_count; ++group) {
        const double chip = transient::first_chip + (group + 0.5) * transient::group_chips - 0.25;
        std::array<double, unknowns> shapes;
        shapes.back() = 1;
        for (int i = 0; i < term_count; ++i)
            shapes[i] = terms[i].phase(chip * samples_per_chip - preamble_offset);
        for (int i = 0; i < unknowns; ++i) {
            for (int j = 0; j < unknowns; ++j)
                equations[i][j] += shapes[i] * shapes[j];
            equations[i][unknowns + group] = shapes[i];
        }
    }
    solve(equations);
    matrix<float, term_count, group_count> estimator;
    for (int i = 0; i < term_count; ++i)
        std::copy_n(&equations[i][unknowns], group_count, estimator[i].begin());
    return estimator;
}

} // namespace

transient::transient(const half_chips& received, const half_chips& expected, float first_sample)
    : d_first_sample(first_sample) {
    for (int group = 0; group < group_count; ++group) {
        complex sum = 0;
        float energy = 0;
        for (int half = 0; half < 2; ++half)
            for (int i = 0; i < group_chips; ++i) {
                const int n = first_chip + group * group_chips + i;
                sum += received[half][n] * std::conj(expected[half][n]);
                energy += std::norm(expected[half][n]);
            }
        d_gains[group] = sum / energy;
        d_energies[group] = energy;
    }
}

std::array<transient::estimate, term_count>
transient::frequencies(float settled_rad_per_sample, float noise, float phase_wander) const {
    std::array<estimate, term_count> result;
    result.fill({NAN, NAN});
    std::array<float, group_count> phases, variances;
    float phase = 0;
    for (int group = 0; group < group_count; ++group) {
        const complex gain = d_gains[group];
        variances[group] = noise / (2 * d_energies[group]);
        // Past this, noise would add whole turns to the phase.
        const float least_size = 0.15f, leeway = 0.3f + 4 * std::sqrt(variances[group]);
        if (const float size = std::sqrt(std::norm(gain));
            !(size > least_size && std::abs(size - 1) < leeway))
            return result;
        if (group > 0)
            phase += std::arg(gain * std::conj(d_gains[group - 1])) -
                     settled_rad_per_sample * float(group_samples);
        phases[group] = phase;
    }

    static const auto estimator = make_estimator();
    for (int k = 0; k < term_count; ++k) {
        std::array<float, group_count> weights{};
        for (int i = 0; i < term_count; ++i) {
            const float share = terms[i].frequency(knots[k] - d_first_sample);
            for (int group = 0; group < group_count; ++group)
                weights[group] += share * estimator[i][group];
        }
        float value = 0, variance = 0, weight_so_far = 0;
        for (int group = 0; group < group_count; ++group) {
            value += weights[group] * phases[group];
            weight_so_far += weights[group];
            variance += weights[group] * weights[group] * variances[group] +
                        weight_so_far * weight_so_far * phase_wander * float(group_samples);
        }
        result[k] = {value, std::sqrt(variance)};
    }
    return result;
}

} // namespace gr::rffi::phy::dsss
