// SPDX-License-Identifier: GPL-3.0-or-later
#include "chip_sampler.h"

#include "phy/kernels.h"

#include <numeric>

namespace gr::rffi::phy::dsss {
namespace {

constexpr int vector_lanes = 16;
// Noise gets there once in 10^10 samples.
constexpr float max_power = 25;

} // namespace

void chip_sampler::start(const sample_view& training, int64_t origin, double cfo_rad_per_sample) {
    const int count = training.end - training.begin;
    d_dc = std::reduce(training.data, training.data + count) / float(count);
    d_level = std::sqrt(energy(training.data, count, d_dc) / count);
    d_origin = origin;
    d_cfo_rad_per_sample = cfo_rad_per_sample;
    fill_rotation(d_rotation.data(), max_samples, -cfo_rad_per_sample);
}

complex chip_sampler::rotation_at(double sample_index) const {
    const double turns = (d_origin - sample_index) * d_cfo_rad_per_sample / two_pi;
    return std::polar(1.0f, float(two_pi * (turns - std::rint(turns))));
}

void chip_sampler::sample(const sample_view& samples, const chip_clock& clock, int first_chip,
                          int count, half_chips& out) {
    count = (count + vector_lanes - 1) / vector_lanes * vector_lanes;
    const double position = clock.sample_index(first_chip);
    const int64_t first = std::floor(position) - interpolation_reach;
    const int needed = count * clock.step() + 2 * interpolation_reach + 2;

    const sample_view held = samples.slice(first, first + needed);
    const int held_count = held.end - held.begin;
    if (held_count < needed)
        d_turned = {};
    if (held_count >= vector_lanes) {
        const complex gain = rotation_at(held.begin) / d_level;
        const auto turn = [&](int from, int length) {
            derotate(held.data + from, length, d_dc, &d_rotation[from], gain, max_power,
                     d_turned.at(held.begin - first + from));
        };
        turn(0, held_count / vector_lanes * vector_lanes);
        turn(held_count - vector_lanes, vector_lanes);
    }
    for (int half = 0; half < 2; ++half)
        interpolate(d_turned.at(0), position - first + half * clock.step() / 2, clock.step(), count,
                    out[half].at(0));
}

} // namespace gr::rffi::phy::dsss
