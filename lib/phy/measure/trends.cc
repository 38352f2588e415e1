// SPDX-License-Identifier: GPL-3.0-or-later
#include "trends.h"

#include "phy/ofdm/ofdm.h"

#include <gnuradio/rffi/frame.h>

#include <algorithm>

namespace gr::rffi::phy {
namespace {

// Real synthesisers' phase wanders about its line and returns within some 12 us. A few points say
// little of its size, so the usual size counts for as much as three more.
constexpr float wander_samples = 250;
constexpr float usual_phase_noise_rad = 0.55f * two_pi / 360;
constexpr int usual_count = 3;

struct phase_steps {
    int spare_count = -1;
    float wander_variance = 0; // Half that of a step. By chance it may be negative.
    float noise_variance = 0;

    explicit phase_steps(const std::vector<gain_point>& points) {
        double t_t = 0, t_step = 0, step_step = 0;
        for (size_t i = 1; i < points.size(); ++i) {
            const gain_point &before = points[i - 1], &point = points[i];
            const double t = point.offset - before.offset,
                         step = point.phase_rad - before.phase_rad;
            if (t > symbol_samples)
                continue;
            ++spare_count;
            t_t += t * t;
            t_step += t * step;
            step_step += step * step;
            noise_variance += (before.variance + point.variance) / 2;
        }
        if (spare_count < 1) {
            spare_count = 0;
            return;
        }
        noise_variance /= spare_count + 1;
        wander_variance = (step_step - t_step * t_step / t_t) / (2 * spare_count) - noise_variance;
        wander_variance *= symbol_samples / std::sqrt(t_t / (spare_count + 1)); // Short guards.
    }

    float likely_wander_variance() const {
        return (spare_count * std::max(wander_variance, 0.0f) +
                usual_count * usual_phase_noise_rad * usual_phase_noise_rad) /
               (spare_count + usual_count);
    }

    //! The RMS step between adjacent points, beyond CFO and noise, over sqrt(2).
    estimate phase_noise_rad() const {
        if (spare_count == 0)
            return unknown;
        const float likely = likely_wander_variance();
        // Adjacent steps share a point. The root of a mean of few squares falls short.
        const float variance_error = (likely + noise_variance) * std::sqrt(3.0f / spare_count);
        return {std::sqrt(std::max(wander_variance, 0.0f)) * (1 + 0.27f / spare_count),
                variance_error / std::sqrt(4 * likely + variance_error)};
    }
};

//! Generalised least squares: a Kalman filter of the wander whitens phase, 1 and time alike.
estimate slope(const std::vector<gain_point>& points, float step_variance) {
    const float adjacent_memory = std::exp(-symbol_samples / wander_samples);
    const double wander_variance = step_variance / (1 - adjacent_memory);
    enum { one, t, phase };
    double states[3] = {}, sums[3][3] = {}, variance = wander_variance;
    int last_offset = points.front().offset;
    for (const gain_point& point : points) {
        const double memory = std::exp((last_offset - point.offset) / wander_samples);
        last_offset = point.offset;
        variance = wander_variance + memory * memory * (variance - wander_variance);
        const double information = 1 / (variance + point.variance);
        double news[] = {1, double(point.offset), point.phase_rad};
        for (int i = 0; i < 3; ++i) {
            news[i] -= memory * states[i];
            states[i] = memory * states[i] + variance * information * news[i];
            for (int j = 0; j <= i; ++j)
                sums[i][j] += news[i] * news[j] * information;
        }
        variance *= point.variance * information;
    }
    const auto centred = [&](int i, int j) {
        return sums[i][j] - sums[i][one] * sums[j][one] / sums[one][one];
    };
    const double value = centred(phase, t) / centred(t, t);
    const double misfit = centred(phase, phase) - value * centred(phase, t);
    const double misfit_ratio = (misfit + usual_count) / (points.size() - 2 + usual_count);
    return {float(value), float(std::sqrt(std::max(misfit_ratio, 1.0) / centred(t, t)))};
}

estimate droop_db(const std::vector<gain_point>& points) {
    float fall = 0, variance = 0;
    for (const int first : {early_droop_offset, late_droop_offset}) {
        float sum = 0, information = 0;
        for (const gain_point& point : points)
            if (point.offset >= first && point.offset < first + droop_samples) {
                sum += point.log_gain / point.variance;
                information += 1 / point.variance;
            }
        if (information == 0)
            return unknown;
        fall += (first == early_droop_offset ? sum : -sum) / information;
        variance += 1 / information;
    }
    constexpr float unsteadiness_db = 0.025f; // Of a real radio, from frame to frame.
    return {db_per_neper * fall, std::hypot(db_per_neper * std::sqrt(variance), unsteadiness_db)};
}

} // namespace

void add_gain_point(std::vector<gain_point>& points, int offset, complex gain,
                    double cfo_rad_per_sample, float variance) {
    const double phase_rad = std::arg(gain) - cfo_rad_per_sample * offset;
    const double turns =
        std::rint((phase_rad - (points.empty() ? 0 : points.back().phase_rad)) / two_pi);
    points.push_back(
        {offset, float(phase_rad - two_pi * turns), std::log(std::norm(gain)) / 2, variance});
}

void report_trends(const std::vector<gain_point>& points, double cfo_rad_per_sample,
                   measurements& out) {
    if (points.size() < 2)
        return;
    const phase_steps steps(points);
    const estimate cfo = slope(points, steps.likely_wander_variance());
    out.frame_cfo_hz = (cfo_rad_per_sample + cfo.value) * (sample_rate_hz / two_pi);
    out.frame_cfo_error_hz = cfo.error * (sample_rate_hz / two_pi);
    const estimate phase_noise = steps.phase_noise_rad();
    out.phase_noise_deg = phase_noise.value * (360 / two_pi);
    out.phase_noise_error_deg = phase_noise.error * (360 / two_pi);
    const estimate droop = droop_db(points);
    out.frame_droop_db = droop.value;
    out.frame_droop_error_db = droop.error;
}

} // namespace gr::rffi::phy
