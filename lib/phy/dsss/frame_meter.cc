// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_meter.h"

#include "products.h"

#include "phy/kernels.h"

#include <gnuradio/rffi/frame.h>

#include <bitset>
#include <utility>

namespace gr::rffi::phy::dsss {
namespace {

constexpr double hz_per_rad = sample_rate_hz / two_pi;
constexpr int stretch_samples = 320, max_stretches = 34;
// Gain and phase are traced as for OFDM: over 3 us in every 4.
constexpr int point_samples = 80, point_chips = 44, point_measured_chips = 32;
// Where a frame says little of an image or a leak, it is drawn towards 0.
constexpr double usual_term_variance = 2 * 0.03 * 0.03;
// A run of equal chips has from 1 (a sharp filter) to 1.2 (a Gaussian one) times the signal's RMS.
// No frame tells the pulse from the channel.
constexpr float usual_pulse_gain = 1.1f;

using stretch_set = std::bitset<max_stretches>;

//! The start, the droop's two times, and as much else as helps, spread over the payload.
stretch_set choose_stretches(const decoded_burst& burst, int count) {
    stretch_set chosen = 0b10;
    for (const int offset : {early_droop_offset, late_droop_offset})
        for (const int end : {0, droop_samples - 1})
            chosen[(offset + end) / stretch_samples] = true;
    const int first =
        burst.shows_image() ? std::min(burst.binary_chips / burst_start::chip_count, count - 1) : 0;
    const int wanted = std::fmin(std::fmax(3000 / burst.path.snr(), 5.0f), 24.0f);
    for (int i = 0; i <= wanted; ++i)
        chosen[first + (count - 1 - first) * i / wanted] = true;
    return chosen;
}

void copy_conjugate(const half_chips& from, int count, half_chips& to) {
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < count; ++n)
            to[half].set(n, std::conj(from[half][n]));
}

//! Between adjacent points, and no less than in the steadiest real radios.
float phase_noise_variance(const measurements& m) {
    const float rad = std::fmax(m.phase_noise_deg, 0.4f) * float(two_pi / 360);
    return rad * rad;
}

void report_gains(const chip_response& response, float level, measurements& out) {
    float offset_hz = -7.5e6f;
    for (float* gain :
         {&out.dsss_gain_1, &out.dsss_gain_2, &out.dsss_gain_3, &out.dsss_gain_4, &out.dsss_gain_5,
          &out.dsss_gain_6, &out.dsss_gain_7, &out.dsss_gain_8, &out.dsss_gain_9, &out.dsss_gain_10,
          &out.dsss_gain_11, &out.dsss_gain_12, &out.dsss_gain_13}) {
        *gain = level * response.gain_at(offset_hz);
        offset_hz += 1.25e6f;
    }
}

} // namespace

measurements frame_meter::measure(const sample_view& samples, chip_sampler& sampler,
                                  const decoded_burst& burst) {
    start(sampler, burst);
    const chip_response& response = burst.path.response;
    const int stretch_count =
        std::min(max_stretches, (burst.chip_count - d_lag - point_chips) / stretch_chips + 1);
    const stretch_set chosen = choose_stretches(burst, stretch_count);
    for (int stretch = 1; stretch < stretch_count; ++stretch) {
        if (!chosen[stretch])
            continue;
        const int first = stretch * stretch_chips + d_lag;
        const int count = std::min(stretch_chips, (burst.chip_count - first) / 16 * 16);
        sampler.sample(samples, burst.clock, first - early_taps, count, d_received);
        response.carry(burst.chips + first, 0, count, d_expected);
        burst.slope.carry(burst.chips + first, 0, count, d_slope);
        if (first + count > burst.binary_chips)
            response.conjugate().carry(burst.chips + first, 0, count, d_unmirrored);
        else
            copy_conjugate(d_expected, count, d_unmirrored);
        const complex gain = products<2>({&d_expected, &d_received}, 0, count).share(1, 0);
        shape_terms(count, gain, sampler.rotation_at(burst.clock.sample_index(first - early_taps)));
        trace_gain(stretch, count, gain);
        add_to_fit(stretch, count);
    }

    const fit found = solve_fit(burst);
    if (!std::isnormal(found.noise))
        return {};
    measurements out;
    out.frame_misfit_db =
        10 * std::log10(found.noise / half_chips_per_sample / (response.energy() / 2));
    out.clock_ppm = -1e6 * (burst.clock.stretch + d_delay.rate);
    out.clock_error_ppm = 1e6 * std::sqrt(d_delay.rate_variance * found.noise);
    settle_points(burst, found);
    report_trends(d_points, sampler.cfo_rad_per_sample(), out);
    report_terms(sampler, burst, found, out);
    report_gains(response, sampler.level(), out);
    measure_turn_on(samples, sampler, burst, found, out);
    return out;
}

void frame_meter::start(const chip_sampler& sampler, const decoded_burst& burst) {
    d_products = {};
    d_correlations = {};
    d_energy = 0;
    d_spare_count = 0;
    d_traced.clear();
    d_image_energy = d_image_energy_as_gain = 0;
    d_lag = std::lround(burst.path.response.mean_delay());
    // Until the noise is known, variances are for a noise of 1. These first ones are as if
    // infinite.
    d_delay = {0, 0, 1e6, 1};
    d_delay_offset = 0;

    const double turn_rad_per_chip = -sampler.cfo_rad_per_sample() * samples_per_chip;
    std::array<complex, 2 * stretch_chips> rotation;
    fill_rotation(rotation.data(), rotation.size(), turn_rad_per_chip / 2);
    complex dc_gain = 0;
    for (int k = 0; k < 2 * channel_taps; ++k)
        dc_gain += burst.path.response.half_chip(k) / 2.0f;
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < stretch_chips; ++n) {
            d_rotation[half].set(n, rotation[2 * n + half]);
            d_shapes[leak][half].set(n, dc_gain);
        }

    const double half_sweep_rad = turn_rad_per_chip * training_chips;
    const complex middle =
        sampler.rotation_at(burst.clock.sample_index(burst.training_chip + training_chips / 2));
    d_trained_image =
        middle * middle * float(half_sweep_rad ? std::sin(half_sweep_rad) / half_sweep_rad : 1);
}

//! Divides by the stretch's gain, so that each term has the same size in every stretch.
void frame_meter::shape_terms(int count, complex gain, complex rotation) {
    const complex inverse = 1.0f / gain, dc_factor = rotation * inverse;
    const complex image_factor = std::conj(gain) * rotation * dc_factor;
    const complex trained_image = d_trained_image;
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < count; ++n) {
            const complex turn = d_rotation[half][n], unmirrored = d_unmirrored[half][n];
            d_received[half].set(n, d_received[half][n] * inverse);
            d_shapes[image][half].set(n, std::conj(unmirrored));
            d_shapes[receiver_dc][half].set(n, turn * dc_factor);
            d_shapes[receiver_image][half].set(n, turn * turn * image_factor *
                                                          std::conj(d_expected[half][n]) -
                                                      trained_image * unmirrored);
        }
}

void frame_meter::trace_gain(int stretch, int count, complex gain) {
    for (int point = 0; point * point_chips + point_measured_chips <= count; ++point) {
        const products<3> sums({&d_expected, &d_shapes[receiver_image], &d_received},
                               point * point_chips, point_measured_chips);
        d_traced.push_back({stretch * stretch_samples + point * point_samples,
                            gain * sums.share(2, 0), gain * sums.share(1, 0), sums.energy(0)});
        d_image_energy += sums.energy(1);
        d_image_energy_as_gain += std::norm(sums(1, 0)) / sums.energy(0);
    }
}

void frame_meter::add_to_fit(int stretch, int count) {
    products<term_count + 3> sums({&d_expected, &d_slope, &d_shapes[0], &d_shapes[1], &d_shapes[2],
                                   &d_shapes[3], &d_received},
                                  0, count);
    const lateness late = remove_gain_and_delay(sums, 1);
    constexpr int first_shape = 2, received = first_shape + term_count;
    for (int i = 0; i < term_count; ++i) {
        for (int j = i; j < term_count; ++j)
            d_products[i][j] += sums(first_shape + j, first_shape + i);
        d_correlations[i] += sums(received, first_shape + i);
    }
    d_energy += sums.energy(received);
    d_spare_count += 2 * count - 2;

    const double offset = stretch * stretch_samples + count / 2 * samples_per_chip;
    d_delay.predict(offset - std::exchange(d_delay_offset, offset), 0, 0);
    d_delay.correct(late.value - d_delay.value, late.variance);
}

frame_meter::fit frame_meter::solve_fit(const decoded_burst& burst) const {
    auto products = d_products;
    for (int i = 0; i < term_count; ++i)
        products[i][i] += burst.path.noise / (i == receiver_dc ? 1 : usual_term_variance);
    const cholesky<term_count> equations(products);
    const auto terms = equations.solve(d_correlations);
    double left = d_energy;
    for (int i = 0; i < term_count; ++i)
        left -= (terms[i] * std::conj(d_correlations[i])).real();
    const float misfit = std::max(left / d_spare_count, 1e-7) / half_chip_noise_gain;
    return {equations, terms, misfit * half_chips_per_sample};
}

//! Either image of a DBPSK signal looks much like a change of its gain.
void frame_meter::settle_points(const decoded_burst& burst, const fit& found) {
    d_points.clear();
    for (const traced_gain& point : d_traced) {
        complex gain = point.gain - found[receiver_image] * point.gain_of_image;
        if (burst.shows_image() && point.offset < burst.binary_chips * samples_per_chip)
            gain *= 1.0f - found[image];
        add_gain_point(d_points, point.offset, gain, 0, found.noise / (2 * point.energy));
    }
}

void frame_meter::report_terms(const chip_sampler& sampler, const decoded_burst& burst,
                               const fit& found, measurements& out) const {
    const auto variance = [&](term i, float noise) {
        return float(noise * found.equations.inverse_diagonal(i));
    };
    // As far as the receiver's image looks like a change of gain, phase noise looks like it.
    const float wander = 2 * phase_noise_variance(out) * point_chips *
                         burst.path.response.energy() * d_image_energy_as_gain / d_image_energy;
    const float image_variance = variance(receiver_image, found.noise + wander);
    report(found[receiver_image], image_variance, out.receiver_image_re, out.receiver_image_im,
           out.receiver_image_error);
    if (burst.shows_image()) {
        const auto covariances = found.equations.inverse(receiver_image);
        const complex coupling(covariances[image] / covariances[receiver_image]);
        out.frame_image_coupling_re = coupling.real();
        out.frame_image_coupling_im = coupling.imag();
        report(found[image],
               variance(image, found.noise) +
                   std::norm(coupling) * variance(receiver_image, wander),
               out.frame_image_re, out.frame_image_im, out.frame_image_error);
    }
    report(found[leak] * usual_pulse_gain,
           variance(leak, found.noise) * usual_pulse_gain * usual_pulse_gain, out.frame_leak_re,
           out.frame_leak_im, out.frame_leak_error);
    const float level = sampler.level();
    report(sampler.dc() + level * found[receiver_dc],
           level * level * variance(receiver_dc, found.noise), out.receiver_dc_re,
           out.receiver_dc_im, out.receiver_dc_error);
}

void frame_meter::measure_turn_on(const sample_view& samples, chip_sampler& sampler,
                                  const decoded_burst& burst, const fit& found, measurements& out) {
    sampler.sample(samples, burst.clock, d_lag - early_taps, stretch_chips, d_received);
    const complex rotation = sampler.rotation_at(burst.clock.sample_index(d_lag - early_taps));
    const complex dc = found[receiver_dc], mirror = found[receiver_image];
    for (int half = 0; half < 2; ++half)
        for (int n = 0; n < stretch_chips; ++n) {
            const complex turn = d_rotation[half][n] * rotation,
                          z = d_received[half][n] - dc * turn;
            d_received[half].set(n, z - mirror * turn * turn * std::conj(z));
        }
    chip_response response = burst.path.response;
    for (auto& taps : response.taps)
        for (complex& tap : taps)
            tap -= mirror * d_trained_image * std::conj(tap);

    report_turn_on({d_received, d_lag, response, burst.slope, burst.chips, found[leak],
                    float(out.frame_cfo_hz / hz_per_rad - sampler.cfo_rad_per_sample()),
                    found.noise, 2 * phase_noise_variance(out) / point_samples},
                   out);
}

} // namespace gr::rffi::phy::dsss
