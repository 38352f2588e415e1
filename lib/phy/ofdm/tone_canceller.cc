// SPDX-License-Identifier: GPL-3.0-or-later
#include "tone_canceller.h"

#include "phy/kernels.h"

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
    const complex dc = mean(burst.data, count);
    d_samples.resize(std::max<size_t>(d_samples.size(), count));
    std::transform(burst.data, burst.data + count, d_samples.begin(),
                   [dc](complex sample) { return sample - dc; });
    d_view = {d_samples.data(), burst.begin, burst.end};
    d_residue.fill(0);

    const int pieces = 1 + (count - 1) / longest_piece;
    bool found = false;
    for (int piece = 0; piece < pieces; ++piece) {
        const int first = count * piece / pieces, last = count * (piece + 1) / pieces;
        found |= cancel_in_piece(&d_samples[first], last - first, cfo_rad_per_sample);
    }
    return found;
}

bool tone_canceller::cancel_in_piece(complex* samples, int count, float cfo_rad_per_sample) {
    fft& padded = *std::find_if(d_ffts.begin(), d_ffts.end(),
                                [&](const fft& f) { return f.size() >= 1.5 * count; });
    std::fill(std::copy_n(samples, count, padded.input()), padded.input() + padded.size(), 0);
    fill_powers(padded.transform(), padded.size(), d_power.data());

    int found = 0;
    for (; found < max_tones; ++found) {
        const auto rad_per_sample = take_tone_from_spectrum(padded.size(), count);
        if (!rad_per_sample)
            break;
        fill_rotation(d_tone.data(), count, *rad_per_sample);
        // The line's slope takes up what is left of the frequency's error.
        subtract_fitted(samples, d_tone.data(), count);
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

std::optional<double> tone_canceller::take_tone_from_spectrum(int size, int sample_count) {
    const int peak = index_of_highest(d_power.data(), size);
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

} // namespace gr::rffi::phy
