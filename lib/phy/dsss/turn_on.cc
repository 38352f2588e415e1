// SPDX-License-Identifier: GPL-3.0-or-later
#include "turn_on.h"

#include "phy/cholesky.h"

#include <gnuradio/rffi/frame.h>

#include <numeric>
#include <optional>

namespace gr::rffi::phy::dsss {
namespace {

// Gain and phase are read on small groups of chips, from where the amplifier has come up.
constexpr int group_chips = 4, first_chip = 20;
constexpr int group_count = (burst_start::chip_count - first_chip) / group_chips;
constexpr float group_samples = group_chips * samples_per_chip;
using per_group = std::array<float, group_count>;

//! Times here count in samples from `preamble_offset`, as the knots do.
constexpr float chip_time(float chip) {
    return chip * float(samples_per_chip) - preamble_offset;
}

constexpr float group_time(int group) {
    return chip_time(first_chip + (group + 0.5f) * group_chips - 0.25f);
}

struct knot {
    int time;
    float measurements::*value_hz;
    float measurements::*error_hz;
};
using m = measurements;
constexpr std::array<knot, 5> knots = {
    {{16, &m::frame_transient_16_hz, &m::frame_transient_16_error_hz},
     {48, &m::frame_transient_48_hz, &m::frame_transient_48_error_hz},
     {80, &m::frame_transient_80_hz, &m::frame_transient_80_error_hz},
     {120, &m::frame_transient_120_hz, &m::frame_transient_120_error_hz},
     {160, &m::frame_transient_160_hz, &m::frame_transient_160_error_hz}}};

// The frequency is a cubic spline: a sum of these powers of the time left until a knot. It comes to
// rest at time 200, and its third derivative does not jump at the second knot.
struct term {
    float knot;
    bool is_cubic;

    static constexpr float unit_samples = 100;

    float left(float time) const { return std::max(0.0f, knot - time) * (1 / unit_samples); }
    float frequency(float time) const {
        return left(time) * left(time) * (is_cubic ? left(time) : 1);
    }
    float phase(float time) const {
        return frequency(time) * left(time) * (-unit_samples / (is_cubic ? 4 : 3));
    }
};
constexpr int term_count = knots.size();
constexpr std::array<term, term_count> terms = {
    {{200, false}, {200, true}, {160, true}, {120, true}, {80, true}}};
using spline = std::array<float, term_count>;

//! Row i turns the groups' phases into the size of term i, by least squares.
std::array<per_group, term_count> make_estimator() {
    constexpr int unknowns = term_count + 1;
    cholesky<unknowns, double>::matrix equations{};
    std::array<std::array<double, group_count>, unknowns> by_group;
    for (int group = 0; group < group_count; ++group) {
        std::array<double, unknowns> shapes;
        shapes.back() = 1;
        for (int i = 0; i < term_count; ++i)
            shapes[i] = terms[i].phase(group_time(group));
        for (int i = 0; i < unknowns; ++i) {
            for (int j = 0; j < unknowns; ++j)
                equations[i][j] += shapes[i] * shapes[j];
            by_group[i][group] = shapes[i];
        }
    }
    cholesky<unknowns, double>(equations).solve_columns(by_group);
    std::array<per_group, term_count> estimator;
    for (int i = 0; i < term_count; ++i)
        std::copy_n(by_group[i].begin(), group_count, estimator[i].begin());
    return estimator;
}

const std::array<per_group, term_count> estimator = make_estimator();

float frequency(const spline& sizes, float time) {
    float sum = 0;
    for (int i = 0; i < term_count; ++i)
        sum += sizes[i] * terms[i].frequency(time);
    return sum;
}

//! How much later than their numbers say the groups' chips were sent, in samples.
float lateness(const burst_start& start) {
    return (start.lag - start.response.mean_delay()) * float(samples_per_chip);
}

//! What the start would be with this transient, and without the settled frequency.
void rebuild(const burst_start& start, const std::optional<spline>& transient, half_chips& out) {
    constexpr int reach = channel_taps;
    planar_array<reach + burst_start::chip_count + filter_step> sent;
    const float first_time = chip_time(start.lag - reach) - lateness(start);
    for (int n = 0; n < reach + burst_start::chip_count; ++n) {
        complex chip = start.chips[start.lag - reach + n] + start.leak;
        if (const float time = first_time + n * float(samples_per_chip);
            transient && time < terms[0].knot) {
            float phase_rad = 0;
            for (int i = 0; i < term_count; ++i)
                phase_rad += (*transient)[i] * terms[i].phase(time);
            chip *= std::polar(1.0f, phase_rad);
        }
        sent.set(n, chip);
    }
    start.response.carry(sent.at(reach), 0, burst_start::chip_count, out);
    if (!transient)
        return;

    // The phase also moves within a pulse p, and t p(t) is about -variance p'(t). In chips squared,
    // the usual pulses have 0.08 to 0.15.
    constexpr float pulse_variance = 0.12f;
    half_chips slope;
    start.slope.carry(sent.at(reach), 0, burst_start::chip_count, slope);
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < burst_start::chip_count; ++n) {
            const float rad_per_chip =
                frequency(*transient, chip_time(n)) * float(samples_per_chip);
            out[half].set(n, out[half][n] -
                                 complex(0, pulse_variance * rad_per_chip) * slope[half][n]);
        }
}

//! Of the received against the rebuilt start. The variance is that of the size and of the phase.
struct gains {
    per_group size, phase_rad, variance;

    gains(const burst_start& start, const std::optional<spline>& transient) {
        half_chips expected;
        rebuild(start, transient, expected);
        complex last;
        for (int group = 0; group < group_count; ++group) {
            complex sum = 0;
            float energy = 0;
            for (int half = 0; half < 2; ++half)
                for (int i = 0; i < group_chips; ++i) {
                    const int n = first_chip + group * group_chips + i;
                    sum += start.received[half][n] * std::conj(expected[half][n]);
                    energy += std::norm(expected[half][n]);
                }
            size[group] = std::sqrt(std::norm(sum)) / energy;
            variance[group] = start.noise / (2 * energy);
            phase_rad[group] = group == 0 ? 0
                                          : phase_rad[group - 1] + std::arg(sum * conj(last)) -
                                                start.settled_rad_per_sample * group_samples;
            last = sum;
        }
    }

    //! In a weak group, noise would add whole turns to the phase.
    bool are_sound() const {
        for (int group = 0; group < group_count; ++group)
            if (!(size[group] > 0.15f &&
                  std::abs(size[group] - 1) < 0.3f + 4 * std::sqrt(variance[group])))
                return false;
        return true;
    }

    void add_to(spline& sizes) const {
        for (int i = 0; i < term_count; ++i)
            sizes[i] = std::inner_product(phase_rad.begin(), phase_rad.end(), estimator[i].begin(),
                                          sizes[i]);
    }
};

float frequency_error(const gains& seen, float time, float phase_wander) {
    per_group weights{};
    for (int i = 0; i < term_count; ++i)
        for (int group = 0; group < group_count; ++group)
            weights[group] += terms[i].frequency(time) * estimator[i][group];
    float variance = 0, weight_so_far = 0;
    for (int group = 0; group < group_count; ++group) {
        weight_so_far += weights[group];
        variance += weights[group] * weights[group] * seen.variance[group] +
                    weight_so_far * weight_so_far * phase_wander * group_samples;
    }
    return std::sqrt(variance);
}

//! The fall of a straight line through the sizes.
void report_droop(const gains& seen, measurements& out) {
    float one = 0, t = 0, t_t = 0, size = 0, t_size = 0;
    for (int group = 0; group < group_count; ++group) {
        const float weight = 1 / seen.variance[group];
        const float time = group_time(group) / preamble_samples - 0.5f;
        one += weight;
        t += weight * time;
        t_t += weight * time * time;
        size += weight * seen.size[group];
        t_size += weight * time * seen.size[group];
    }
    const float information = t_t - t * t / one;
    const float db_per_size = 20 / std::log(10.0f) * one / size;
    out.frame_early_droop_db = -db_per_size * (t_size - t * size / one) / information;
    out.frame_early_droop_error_db = db_per_size / std::sqrt(information);
}

} // namespace

void report_turn_on(const burst_start& start, measurements& out) {
    constexpr float hz_per_rad = sample_rate_hz / two_pi;
    gains seen(start, {});
    if (!seen.are_sound())
        return;
    spline sizes{};
    seen.add_to(sizes);
    // Each echo brings the phase of another moment. That matters while the phase moves fast.
    if (std::abs(frequency(sizes, knots[0].time)) * hz_per_rad > 15e3f) {
        seen = gains(start, sizes);
        seen.add_to(sizes);
    }
    const float late = lateness(start);
    for (const knot& k : knots) {
        out.*k.value_hz = hz_per_rad * frequency(sizes, k.time - late);
        out.*k.error_hz = hz_per_rad * frequency_error(seen, k.time - late, start.phase_wander);
    }
    report_droop(seen, out);
}

} // namespace gr::rffi::phy::dsss
