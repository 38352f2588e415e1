// SPDX-License-Identifier: GPL-3.0-or-later
#include "tone_canceller.h"

#include "phy/kernels.h"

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
    const int64_t count = burst.end - burst.begin;
    const complex dc = std::reduce(burst.data, burst.data + count) / float(count);
    d_samples.resize(count);
    std::transform(burst.data, burst.data + count, d_samples.begin(),
                   [dc](complex sample) { return sample - dc; });
    d_view = {d_samples.data(), burst.begin, burst.end};
    d_residue.fill(0);

    const int pieces = 1 + (count - 1) / (d_ffts.back().size() / 2);
    bool found = false;
    for (int piece = 0; piece < pieces; ++piece) {
        const int first = count * piece / pieces, last = count * (piece + 1) / pieces;
        found |= cancel_in_piece(&d_samples[first], last - first, cfo_rad_per_sample);
    }
    return found;
}

bool tone_canceller::cancel_in_piece(complex* samples, int count, float cfo_rad_per_sample) {
    fft& padded = *std::find_if(d_ffts.begin(), d_ffts.end(),
                                [&](const fft& f) { return f.size() >= 2 * count; });
    std::fill(std::copy_n(samples, count, padded.input()), padded.input() + padded.size(), 0);
    const complex* bins = padded.transform();
    d_power.resize(padded.size());
    std::transform(bins, bins + padded.size(), d_power.begin(),
                   [](complex z) { return std::norm(z); });

    int found = 0;
    for (; found < max_tones; ++found) {
        const auto rad_per_sample = take_tone_from_spectrum(count);
        if (!rad_per_sample)
            break;
        subtract(samples, count, *rad_per_sample);
        // The two fitted terms also took whatever signal lay at that frequency.
        const float subcarrier = (*rad_per_sample - cfo_rad_per_sample) / two_pi * fft_size;
        for (int bin = 0; bin < fft_size; ++bin) {
            const float turns = (bin - subcarrier) / fft_size;
            const float distance = two_pi / 2 * fft_size * (turns - std::rint(turns));
            const float leak = 1 / std::max(1.0f, distance * distance);
            d_residue[bin] = std::max(d_residue[bin], leak * 2 * fft_size / count);
        }
    }
    return found > 0;
}

std::optional<double> tone_canceller::take_tone_from_spectrum(int sample_count) {
    const int size = d_power.size();
    const auto larger = [](float a, float b) { return a > b ? a : b; };
    const float highest = std::reduce(d_power.begin(), d_power.end(), 0.0f, larger);
    const int peak = std::find(d_power.begin(), d_power.end(), highest) - d_power.begin();
    const auto power_at = [&](int offset) -> float& {
        return d_power[(peak + offset) & (size - 1)];
    };

    const int lobe = 2 * size / sample_count, reach = nearby_subcarriers * size / fft_size;
    float lower = 0, upper = 0;
    for (int offset = lobe; offset < lobe + reach; ++offset) {
        lower += power_at(-offset);
        upper += power_at(offset);
    }
    if (!(power_at(0) > min_prominence(sample_count) * std::max(lower, upper) / reach &&
          std::isfinite(power_at(0))))
        return {};

    const double below = std::sqrt(power_at(-1)), top = std::sqrt(power_at(0)),
                 above = std::sqrt(power_at(1));
    // The next tone is looked for beyond this one's sidelobes.
    for (int offset = -reach / 2; offset <= reach / 2; ++offset)
        power_at(offset) = std::max(lower, upper) / reach;
    return two_pi * (peak + (above - below) / (2 * (2 * top - above - below))) / size;
}

void tone_canceller::subtract(complex* samples, int count, double rad_per_sample) {
    d_tone.resize(count);
    d_growing_tone.resize(count);
    fill_rotation(d_tone.data(), count, rad_per_sample);
    // A linear term in the amplitude takes up what is left of the frequency's error.
    const float step = 1.0f / count;
    for (int n = 0; n < count; ++n)
        d_growing_tone[n] = d_tone[n] * ((2 * n + 1 - count) * step);
    const complex amplitude = dot(samples, d_tone.data(), count) * step;
    const complex slope = dot(samples, d_growing_tone.data(), count) * (3 * step);
    for (int n = 0; n < count; ++n)
        samples[n] -= amplitude * d_tone[n] + slope * d_growing_tone[n];
}

} // namespace gr::rffi::phy
