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

using stretch_set = std::bitset<max_stretches>;

//! The start, the droop's two times, and as much else as helps, spread over the payload.
stretch_set choose_stretches(const decoded_burst& burst, int count) {
    stretch_set chosen = 0b11;
    for (const int offset : {early_droop_offset, late_droop_offset})
        for (const int end : {0, droop_samples - 1})
            chosen[(offset + end) / stretch_samples] = true;
    const int first = burst.binary_chips < burst.chip_count
                          ? std::min(burst.binary_chips / transient::chip_count, count - 1)
                          : 0;
    const int wanted = std::fmin(std::fmax(3000 / burst.path.snr(), 5.0f), 24.0f);
    for (int i = 0; i <= wanted; ++i)
        chosen[first + (count - 1 - first) * i / wanted] = true;
    return chosen;
}

void report_transient(const std::array<transient::estimate, transient::knots.size()>& frequencies,
                      measurements& out) {
    const std::array<std::pair<float&, float&>, transient::knots.size()> columns = {
        {{out.frame_transient_16_hz, out.frame_transient_16_error_hz},
         {out.frame_transient_48_hz, out.frame_transient_48_error_hz},
         {out.frame_transient_80_hz, out.frame_transient_80_error_hz},
         {out.frame_transient_120_hz, out.frame_transient_120_error_hz},
         {out.frame_transient_160_hz, out.frame_transient_160_error_hz}}};
    for (size_t k = 0; k < columns.size(); ++k) {
        columns[k].first = frequencies[k].value * hz_per_rad;
        columns[k].second = frequencies[k].error * hz_per_rad;
    }
}

} // namespace

measurements frame_meter::measure(const sample_view& samples, chip_sampler& sampler,
                                  const decoded_burst& burst) {
    start(sampler, burst);
    const chip_response& response = burst.path.response;
    const chip_response conjugate = response.conjugate();
    // A stretch begins when its first chip has mostly arrived.
    const float mean_delay = response.mean_delay();
    const int lag = std::lround(mean_delay);
    const int stretch_count =
        std::min(max_stretches, (burst.chip_count - lag - point_chips) / stretch_chips + 1);
    const stretch_set chosen = choose_stretches(burst, stretch_count);

    std::optional<transient> turn_on;
    for (int stretch = 0; stretch < stretch_count; ++stretch) {
        if (!chosen[stretch])
            continue;
        const int first = stretch * stretch_chips + lag;
        const int count = std::min(stretch_chips, (burst.chip_count - first) / 16 * 16);
        sampler.sample(samples, burst.clock, first - early_taps, count, d_received);
        response.carry(burst.chips + first, 0, count, d_expected);
        if (stretch == 0) {
            turn_on.emplace(d_received, d_expected, (lag - mean_delay) * samples_per_chip);
            continue;
        }
        burst.slope.carry(burst.chips + first, 0, count, d_slope);
        conjugate.carry(burst.chips + first, 0, count, d_unmirrored);
        shape_terms(count, trace_gain(stretch, count),
                    sampler.rotation_at(burst.clock.sample_index(first - early_taps)));
        add_to_fit(stretch, count);
    }

    measurements out;
    const float noise = report_terms(sampler, burst, out);
    if (!std::isnormal(noise))
        return {};
    out.clock_ppm = -1e6 * (burst.clock.stretch + d_delay.rate);
    out.clock_error_ppm = 1e6 * std::sqrt(d_delay.rate_variance * noise);

    for (gain_point& point : d_points) {
        point.variance *= noise;
        // The image of a DBPSK signal is a change of its gain.
        if (point.offset < burst.binary_chips * samples_per_chip &&
            std::isfinite(out.frame_image_re)) {
            point.log_gain -= out.frame_image_re;
            point.phase_rad -= out.frame_image_im;
        }
    }
    report_trends(d_points, sampler.cfo_rad_per_sample(), out);
    const float phase_noise_rad = std::max(out.phase_noise_deg, 0.4f) * two_pi / 360;
    report_transient(
        turn_on->frequencies(out.frame_cfo_hz / hz_per_rad - sampler.cfo_rad_per_sample(), noise,
                             2 * phase_noise_rad * phase_noise_rad / point_samples),
        out);
    return out;
}

void frame_meter::start(const chip_sampler& sampler, const decoded_burst& burst) {
    d_products = {};
    d_correlations = {};
    d_energy = 0;
    d_spare_count = 0;
    d_points.clear();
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

complex frame_meter::trace_gain(int stretch, int count) {
    complex sum = 0;
    int point = 0;
    for (; point * point_chips + point_measured_chips <= count; ++point) {
        const products<2> sums({&d_expected, &d_received}, point * point_chips,
                               point_measured_chips);
        const complex gain = sums.share(1, 0);
        const float last_rad = d_points.empty() ? 0 : d_points.back().phase_rad;
        const float phase_rad = std::arg(gain);
        d_points.push_back({stretch * stretch_samples + point * point_samples,
                            float(phase_rad - two_pi * std::rint((phase_rad - last_rad) / two_pi)),
                            std::log(std::norm(gain)) / 2, 0.5f / sums.energy(0)});
        sum += gain;
    }
    return sum / float(point);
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

//! Returns the noise in each half chip, as it would be if it were white.
float frame_meter::report_terms(const chip_sampler& sampler, const decoded_burst& burst,
                                measurements& out) {
    auto products = d_products;
    for (int i = 0; i < term_count; ++i)
        products[i][i] += burst.path.noise / (i == receiver_dc ? 1 : usual_term_variance);
    const cholesky<term_count> equations(products);
    const auto terms = equations.solve(d_correlations);

    double left = d_energy;
    for (int i = 0; i < term_count; ++i)
        left -= (terms[i] * std::conj(d_correlations[i])).real();
    const float misfit = std::max(left / d_spare_count, 1e-7) / half_chip_noise_gain;
    const float noise = misfit * half_chips_per_sample;
    out.frame_misfit_db = 10 * std::log10(misfit / (burst.path.response.energy() / 2));

    const auto value = [&](term i) { return complex(terms[i]); };
    const auto variance = [&](term i) { return noise * equations.inverse_diagonal(i); };
    if (burst.binary_chips < burst.chip_count) {
        report(value(image), variance(image), out.frame_image_re, out.frame_image_im,
               out.frame_image_error);
        const auto covariances = equations.inverse(receiver_image);
        const auto coupling = covariances[image] / covariances[receiver_image];
        out.frame_image_coupling_re = coupling.real();
        out.frame_image_coupling_im = coupling.imag();
    }
    report(value(leak), variance(leak), out.frame_leak_re, out.frame_leak_im, out.frame_leak_error);
    report(value(receiver_image), variance(receiver_image), out.receiver_image_re,
           out.receiver_image_im, out.receiver_image_error);
    const float level = sampler.level();
    report(sampler.dc() + level * value(receiver_dc), level * level * variance(receiver_dc),
           out.receiver_dc_re, out.receiver_dc_im, out.receiver_dc_error);
    return noise;
}

} // namespace gr::rffi::phy::dsss
