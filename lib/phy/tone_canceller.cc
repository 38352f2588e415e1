// SPDX-License-Identifier: GPL-3.0-or-later
#include "tone_canceller.h"

#include <numeric>

namespace gr::rffi::phy {
namespace {

constexpr int max_tones = 3;
constexpr int nearby_subcarriers = 4;

//! Over the spectrum nearby. A tone 10 dB below the signal reaches count / 12; in a longer piece,
//! the signal's own spectrum has more chances to peak.
float min_prominence(int count) {
    return 16 + count / 150.0f;
}

} // namespace

bool tone_canceller::cancel(const sample_view& burst, float cfo_rad_per_sample) {
    d_samples.assign(burst.data, burst.at(burst.end));
    const complex dc =
        std::accumulate(d_samples.begin(), d_samples.end(), complex()) / float(d_samples.size());
    for (auto& sample : d_samples)
        sample -= dc;
    d_view = {d_samples.data(), burst.begin, burst.end};
    d_residue.fill(0);

    const int64_t count = d_samples.size();
    const int pieces = 1 + (count - 1) / (d_ffts.back().size() / 2);
    bool found = false;
    for (int piece = 0; piece < pieces; ++piece) {
        const int first = count * piece / pieces, last = count * (piece + 1) / pieces;
        for (int tone = 0; tone < max_tones; ++tone) {
            if (!cancel_strongest(&d_samples[first], last - first, cfo_rad_per_sample))
                break;
            found = true;
        }
    }
    return found;
}

bool tone_canceller::cancel_strongest(complex* samples, int count, float cfo_rad_per_sample) {
    fft& padded = *std::find_if(d_ffts.begin(), d_ffts.end(),
                                [&](const fft& f) { return f.size() >= 2 * count; });
    const int size = padded.size();
    std::fill(std::copy_n(samples, count, padded.input()), padded.input() + size, 0);
    const complex* bins = padded.transform();
    d_power.resize(size);
    std::transform(bins, bins + size, d_power.begin(), [](complex z) { return std::norm(z); });
    const int peak = std::max_element(d_power.begin(), d_power.end()) - d_power.begin();
    const auto power_at = [&](int offset) { return d_power[(peak + offset) & (size - 1)]; };

    const int lobe = 2 * size / count, reach = nearby_subcarriers * size / fft_size;
    float lower = 0, upper = 0;
    for (int offset = lobe; offset < lobe + reach; ++offset) {
        lower += power_at(-offset) / reach;
        upper += power_at(offset) / reach;
    }
    if (!(power_at(0) > min_prominence(count) * std::max(lower, upper) &&
          std::isfinite(power_at(0))))
        return false;

    const double below = std::sqrt(power_at(-1)), top = std::sqrt(power_at(0)),
                 above = std::sqrt(power_at(1));
    const double rad_per_sample =
        two_pi * (peak + (above - below) / (2 * (2 * top - above - below))) / size;
    d_tone.resize(count);
    fill_rotation(d_tone.data(), count, rad_per_sample);
    // A linear term in the amplitude takes up what is left of the frequency's error.
    const auto time = [count](int n) { return float(2 * n + 1 - count) / count; };
    complex amplitude, slope;
    for (int n = 0; n < count; ++n) {
        const complex match = samples[n] * std::conj(d_tone[n]);
        amplitude += match;
        slope += match * time(n);
    }
    amplitude /= count;
    slope *= 3.0f / count;
    for (int n = 0; n < count; ++n)
        samples[n] -= (amplitude + slope * time(n)) * d_tone[n];

    // The two fitted terms also took whatever signal lay at that frequency.
    const double tone_subcarrier = (rad_per_sample - cfo_rad_per_sample) / two_pi * fft_size;
    for (int bin = 0; bin < fft_size; ++bin) {
        const float distance = two_pi / 2 * std::remainder(bin - tone_subcarrier, fft_size);
        const float leak = 1 / std::max(1.0f, distance * distance);
        d_residue[bin] = std::max(d_residue[bin], leak * 2 * fft_size / count);
    }
    return true;
}

} // namespace gr::rffi::phy
