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
constexpr float rad_per_subcarrier_sample = two_pi / fft_size;

} // namespace

void pilot_tracker::start(double cfo_rad_per_sample, double cfo_variance) {
    d_phase = {0, cfo_rad_per_sample, 0, cfo_variance};
    // The clock error is not inferred from the CFO: many radios have separate oscillators.
    d_delay = {0, 0, 0, clock_error_variance};
    d_gain = {};
    d_offset = first_long_symbol + fft_size / 2;
}

void pilot_tracker::set_channel(const spectrum& channel, const spectrum& weights) {
    // Starting above zero keeps the sums positive when every pilot is in a notch.
    d_snr = d_spread = 1e-3f;
    std::array<float, pilot_subcarriers.size()> snr;
    float moment = 0;
    for (size_t i = 0; i < snr.size(); ++i) {
        d_weights[i] = weights(pilot_subcarriers[i]);
        d_snr += snr[i] = std::real(channel(pilot_subcarriers[i]) * d_weights[i]);
        moment += snr[i] * pilot_subcarriers[i];
    }
    d_centre = moment / d_snr;
    for (size_t i = 0; i < snr.size(); ++i)
        d_spread += snr[i] * squared(pilot_subcarriers[i] - d_centre);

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

void pilot_tracker::observe(const pilot_samples& received, const pilot_values& sent) {
    complex sum, tilt;
    for (size_t i = 0; i < received.size(); ++i) {
        const complex match = received[i] * d_weights[i] * sent[i];
        sum += match;
        tilt += match * (pilot_subcarriers[i] - d_centre);
    }
    const complex mean = sum / d_snr;
    const float variance = 0.5f / d_snr;
    if (!(std::norm(mean) < 4 + 50 * variance))
        return;
    d_phase.correct(mean.imag(), variance);
    d_gain.correct(std::sqrt(std::norm(mean)) - d_gain.value, variance + squared(0.03));
    d_gain.value = std::clamp(d_gain.value, 0.5, 2.0);
    const float rad_per_subcarrier = tilt.imag() / d_spread;
    d_delay.correct(-std::clamp(rad_per_subcarrier / rad_per_subcarrier_sample, -2.0f, 2.0f),
                    0.5 / (d_spread * squared(rad_per_subcarrier_sample)));
}

double pilot_tracker::delay_samples() const {
    return std::abs(d_delay.value) < max_delay_samples ? d_delay.value : 0;
}

} // namespace gr::rffi::phy
