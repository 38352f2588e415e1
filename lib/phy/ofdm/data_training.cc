// SPDX-License-Identifier: GPL-3.0-or-later
// The part of `symbol_reader` that learns a later format's channel.
#include "symbol_reader.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {
namespace {

/*!
 * The legacy estimate also holds the transmitter's leak, and lacks the wide samples' own DC. Over
 * many symbols the signal and the leak average out.
 */
complex long_mean(const sample_view& samples, int64_t first, int rate_multiple) {
    const sample_view data = samples.slice(first, first + 2048 * rate_multiple);
    const int count = data.end - data.begin;
    const complex dc = mean(data.data, count);
    // As with the short symbols, it must stand clear of its own noise.
    return std::norm(dc) * count * count > 4 * energy(data.data, count, dc) ? dc : 0;
}

} // namespace

bool symbol_reader::train_data(const wide_view& band, const modulation& scheme,
                               const training_field& field, int data_guard_samples) {
    const numerology& plan = *(d_plan = &scheme.plan());
    // Beyond 256-QAM, each step takes a transmitter that is 6 dB cleaner.
    d_distortion_share = 1.0f / (1 << 2 * std::max(scheme.bits_per_axis() - 4, 0));
    d_phases.clear();
    const int usable_guard = std::min(data_guard_samples, long_guard_samples);
    d_window_advance =
        d_profile.best_window_advance(usable_guard) + (data_guard_samples - usable_guard) / 4;

    if (plan.is_like_legacy() && !field.has_stbc) {
        const auto symbol = track(band.samples, field.offset + field.guard_samples);
        spectrum channel{};
        for (int k = -ht_edge; k <= ht_edge; ++k)
            channel(k) = symbol[k & (fft_size - 1)] * long_training_value(k);
        use_smooth_channel(channel, 1);
        return true;
    }
    if (!plan.is_like_legacy() && !find_channel(band, field))
        return false;
    learn_channels(band.samples, field);
    return true;
}

// No header says on which side of ours the other channels lie.
bool symbol_reader::find_channel(const wide_view& band, const training_field& field) {
    const numerology& plan = *d_plan;
    const int multiple = band.rate_multiple;
    if (multiple < plan.width)
        return false;
    d_tuning = {multiple, 0, long_mean(band.samples, (d_start + field.offset) * multiple, multiple),
                std::abs(d_rotation[0]) * std::sqrt(float(fft_size) / plan.window_samples) /
                    multiple};
    if (plan.width == 1) {
        // What troubled a legacy subcarrier lies on the four in its place. Downwards, in place.
        for (int bin = plan.fft_size() - 1; bin >= 0; --bin)
            d_interference[bin] = d_interference[(bin + 2) / 4 % fft_size];
        return true;
    }
    std::fill_n(d_interference.begin(), plan.fft_size(), 0);

    const auto tune = [&](double centre_hz) {
        d_tuning.centre_rad_per_sample =
            two_pi * (centre_hz - band.offset_hz) / (sample_rate_hz * multiple);
    };
    const double edge_hz = plan.subcarriers.back() * sample_rate_hz / plan.window_samples;
    float best_coherence = 0.4f; // Noise has about a third of this.
    std::optional<double> best_centre_hz;
    for (int place = 0; place < plan.width; ++place) {
        const double centre_hz = (place - (plan.width - 1) / 2.0) * sample_rate_hz;
        if (std::abs(centre_hz - band.offset_hz) + edge_hz > multiple * sample_rate_hz / 2)
            continue;
        tune(centre_hz);
        const auto symbol = track(band.samples, field.offset + field.guard_samples, field.step);
        const float coherence = smoother_for(field.step, false).coherence(symbol.received);
        if (coherence > best_coherence) {
            best_coherence = coherence;
            best_centre_hz = centre_hz;
        }
    }
    if (!best_centre_hz)
        return false;
    tune(*best_centre_hz);
    d_centre_rad_per_sample = two_pi * *best_centre_hz / sample_rate_hz;
    d_tracker.move_carrier(d_centre_rad_per_sample);
    return true;
}

void symbol_reader::learn_channels(const sample_view& samples, const training_field& field) {
    const numerology& plan = *d_plan;
    const int stream_count = 1 + field.has_stbc;
    // A shorter symbol has all its power on fewer subcarriers, but fewer samples to sum.
    const float scale = std::sqrt(float(field.step)) / field.amplitude;
    for (int i = 0; i < stream_count; ++i) {
        const int offset = field.offset + i * field.symbol_samples(plan) + field.guard_samples;
        keep(track(samples, offset, field.step), scale, d_kept[i]);
    }
    if (field.has_stbc) {
        // The first symbol is the streams' sum, and the second their difference (19.3.9.4.6).
        complex drift = 1e-20f;
        if (field.streams_share_pilots)
            for (const int k : plan.pilots)
                if (k % field.step == 0)
                    drift -= d_kept[1][plan.bin(k)] * std::conj(d_kept[0][plan.bin(k)]);
        drift /= std::abs(drift);
        for (int bin = 0; bin < plan.fft_size(); ++bin) {
            const complex sum = d_kept[0][bin] * drift, difference = d_kept[1][bin];
            d_kept[0][bin] = (sum - difference) / 2.0f;
            d_kept[1][bin] = (sum + difference) / 2.0f;
        }
    }
    // Beyond this SNR, what the long symbols do not repeat says little of an estimate's errors.
    constexpr float least_noise_power = 1e-5f;
    const float noise_power =
        (d_noise_power + least_noise_power) / (stream_count * field.amplitude * field.amplitude);
    smoother& filter = smoother_for(field.step, field.has_stbc && field.streams_share_pilots);
    for (int i = 0; i < stream_count; ++i)
        filter.estimate(d_kept[i].data(), noise_power, d_channels[i].data());
    use_channel(d_channels[0].data(), field.has_stbc ? d_channels[1].data() : nullptr);
}

smoother& symbol_reader::smoother_for(int step, bool skips_pilots) {
    return d_smoothers.try_emplace({d_plan, step, skips_pilots}, *d_plan, step, skips_pilots)
        .first->second;
}

} // namespace gr::rffi::phy
