// SPDX-License-Identifier: GPL-3.0-or-later
#include "pilot_tracker.h"

#include <algorithm>

namespace gr::rffi::phy {
namespace {

constexpr double squared(double x) {
    return x * x;
}

// What cheap radios do in one symbol: about a degree of phase noise and 100 Hz of drift.
constexpr double phase_wander = squared(0.02) / symbol_samples;
constexpr double cfo_wander = squared(3e-5) / symbol_samples;
constexpr double delay_wander = squared(3e-4) / symbol_samples;
constexpr double gain_wander = squared(3e-3) / symbol_samples;
constexpr double clock_error_variance = squared(60e-6);

} // namespace

void pilot_tracker::start(double cfo_rad_per_sample, double cfo_variance) {
    d_phase = {0, cfo_rad_per_sample, 0, cfo_variance};
    // The clock error is not inferred from the CFO: many radios have separate oscillators.
    d_delay = {0, 0, 0, clock_error_variance};
    d_gain = {};
    d_offset = first_long_symbol + fft_size / 2;
}

void pilot_tracker::set_channel(const numerology& plan, const pilot_samples& channel,
                                const pilot_samples& weights) {
    d_count = plan.pilots.size();
    d_rad_per_subcarrier_sample = two_pi / plan.window_samples;
    d_weights = weights;
    // Starting above zero keeps the sums positive when every pilot is in a notch.
    d_snr = d_spread = 1e-3f;
    std::array<float, max_pilots> snr;
    float moment = 0;
    for (int i = 0; i < d_count; ++i) {
        d_snr += snr[i] = std::real(channel[i] * weights[i]);
        moment += snr[i] * plan.pilots[i];
    }
    for (int i = 0; i < d_count; ++i) {
        d_distances[i] = plan.pilots[i] - moment / d_snr;
        d_spread += snr[i] * squared(d_distances[i]);
    }
}

void pilot_tracker::move_carrier(double rad_per_sample) {
    d_phase.rate += clock_error() * rad_per_sample;
    d_phase.rate_variance += d_delay.rate_variance * squared(rad_per_sample);
}

void pilot_tracker::restart() {
    // A smoothed estimate is about eight times better than one symbol's pilots.
    const double estimate_variance = 0.5 / d_snr / 8;
    d_phase.restart(d_phase.value, estimate_variance);
    d_delay.restart(d_delay.value, 1e-5);
    d_gain.restart(1, estimate_variance);
}

void pilot_tracker::advance_to(int offset) {
    const int samples = offset - d_offset;
    d_offset = offset;
    d_phase.predict(samples, phase_wander, cfo_wander);
    d_delay.predict(samples, delay_wander, 0);
    d_gain.predict(samples, gain_wander, 0);
}

std::optional<pilot_phase> pilot_tracker::observe(const pilot_samples& received,
                                                  pilot_values sent) {
    complex sum, tilt;
    for (int i = 0; i < d_count; ++i) {
        const complex match = received[i] * d_weights[i] * sent[i];
        sum += match;
        tilt += match * d_distances[i];
    }
    const complex mean = sum / d_snr;
    const float variance = 0.5f / d_snr;
    if (!(std::norm(mean) < 4 + 50 * variance))
        return {};
    const pilot_phase seen = {d_offset, d_phase.value + mean.imag(), variance};
    d_phase.correct(mean.imag(), variance);
    d_gain.correct(std::sqrt(std::norm(mean)) - d_gain.value, variance + squared(0.03));
    d_gain.value = std::clamp(d_gain.value, 0.5, 2.0);
    const float rad_per_subcarrier = tilt.imag() / d_spread;
    d_delay.correct(-std::clamp(rad_per_subcarrier / d_rad_per_subcarrier_sample, -2.0f, 2.0f),
                    0.5 / (d_spread * squared(d_rad_per_subcarrier_sample)));
    return seen;
}

double pilot_tracker::delay_samples() const {
    return std::abs(d_delay.value) < max_delay_samples ? d_delay.value : 0;
}

} // namespace gr::rffi::phy
