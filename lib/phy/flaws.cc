// SPDX-License-Identifier: GPL-3.0-or-later
#include "flaws.h"

#include "kernels.h"

#include <bitset>

namespace gr::rffi::phy {
namespace {

//! Whether more values share the highest and the lowest than rounding explains.
bool has_flat_tops(const sample_view& samples, const extent& range, const crowding& tops) {
    const float excess = tops.at_limits - 2;
    const float by_chance = (tops.near_limits + 1) * range.least_step / near_limit_width(range);
    // Chernoff's bound on a Poisson count, at about one in a million.
    if (!(excess > 4 * by_chance && excess * (std::log(excess / by_chance) - 1) + by_chance > 11))
        return false;
    // Without noise, whole samples recur. A converter's limit holds only one part of each.
    std::bitset<17> other_parts;
    const float peak = std::max(range.highest(), -range.lowest());
    for (const complex* z = samples.data; z != samples.at(samples.end); ++z)
        for (const auto& [part, other] : {std::pair(z->real(), z->imag()), {z->imag(), z->real()}})
            if (part == range.highest() || part == range.lowest())
                other_parts.set(std::lround(std::abs(other) / peak * 16));
    return other_parts.count() > 4;
}

//! The power of air that is idle, if it is. Infinite where it was not truly recorded.
float power_of_air(const sample_view& air) {
    constexpr int fewest_samples = 40;
    const int count = air.end - air.begin;
    if (count < fewest_samples)
        return INFINITY;
    int repeats = 0;
    for (int n = 1; n < count; ++n)
        repeats += (air.data[n].real() == air.data[n - 1].real());
    // A squelch has shut.
    if (repeats > count / 4)
        return INFINITY;
    return energy(air.data, count, mean(air.data, count)) / count;
}

} // namespace

bool flaw_finder::is_clipped(const sample_view& samples, const extent& range, bool is_circular) {
    if (range.highest() > d_high_rail || range.lowest() < d_low_rail)
        d_high_rail = d_low_rail = NAN;
    // A signal of a few steps has flat tops anyway, and no converter has so few.
    if (!(range.highest() - range.lowest() > 32 * range.least_step))
        return false;
    if (range.highest() == d_high_rail || range.lowest() == d_low_rail)
        return true;
    const crowding tops = count_crowding(samples.data, samples.end - samples.begin, range);
    if (has_flat_tops(samples, range, tops)) {
        d_high_rail = range.highest();
        d_low_rail = range.lowest();
        return true;
    }
    // A resampler rounds flat tops off, but the samples still fill a square, where a transmitter's
    // fill a disc. By chance, each further one lies in a corner about half of the time.
    constexpr int fewest_in_corners = 20;
    return is_circular && tops.in_corners >= fewest_in_corners;
}

bool flaw_finder::has_level_step(const sample_view& samples, complex dc, float least_step_db) {
    constexpr int block_samples = 80;
    // In nepers of power. One block alone must show six times what it varies by.
    const float least_step = 0.23f * least_step_db, least_step_in_a_block = 3.5f * least_step;
    d_energy_so_far.assign(1, 0);
    for (int64_t first = samples.begin; samples.holds(first, block_samples); first += block_samples)
        d_energy_so_far.push_back(d_energy_so_far.back() +
                                  energy(samples.at(first), block_samples, dc));
    const int count = d_energy_so_far.size() - 1;
    int steps = 0;
    for (int early = 1; early < count; ++early) {
        const float late = count - early, share = d_energy_so_far[early] / d_energy_so_far[count];
        const float ratio = share * late / ((1 - share) * early);
        const float squared_step = ratio + 1 / ratio - 2;
        steps +=
            (squared_step > least_step * least_step) &
            (squared_step * early * late > least_step_in_a_block * least_step_in_a_block * count);
    }
    return steps > 0;
}

//! Noise is no flaw, since the SNR tells of it. What comes and goes is another signal.
bool flaw_finder::is_overlapped(const sample_view& samples, const frame_facts& facts,
                                const preamble_check& preamble, float step) const {
    constexpr float least_rise = 5;
    // Idle air is not rounded like a burst, and a preamble's rounding may repeat.
    const float rounding = step * step / 6;
    // Nor does an oscillator's phase noise show in idle air. It grows with the signal.
    const float phase_noise_rad = facts.phase_noise_deg * two_pi / 360;
    const float turning =
        std::fmax(phase_noise_rad * phase_noise_rad, 0.0f) * std::pow(10.0f, facts.power_dbfs / 10);
    const auto exceeds = [&](float noise) {
        return preamble.most_noise > least_rise * (noise + rounding) + turning;
    };
    const int64_t start = facts.sample_index, end = start + facts.sample_count;
    // Carriers come up early, and echoes linger.
    return preamble.most_noise > 0 &&
           (exceeds(preamble.least_noise) || (d_last_end > start && exceeds(d_last_noise)) ||
            exceeds(power_of_air(samples.slice(start - 160, start - 32))) ||
            exceeds(power_of_air(samples.slice(end + 16, end + 64))));
}

uint8_t flaw_finder::find(const sample_view& samples, int64_t end, const frame_facts& facts,
                          const preamble_check& preamble) {
    uint8_t flaws = preamble.flaws;
    // A burst's start is known to a few samples, and the next may follow at once.
    constexpr int margin_samples = 8;
    end = std::min(end - margin_samples, facts.sample_index + inspected_samples);
    const sample_view random = samples.slice(preamble.random_from, end);
    const extent range = measure_extent(random.data, random.end - random.begin);
    if (!is_finite(range.mean))
        flaws |= not_finite;
    else if (is_clipped(random, range, preamble.is_circular))
        flaws |= clipped;
    if (!(flaws & cut_start) && has_level_step(samples.slice(preamble.steady_from, end), range.mean,
                                               preamble.least_step_db))
        flaws |= gain_step;
    // These look like noise too.
    if (!(flaws & (cut_start | gain_step | clipped)) &&
        is_overlapped(samples, facts, preamble, range.least_step))
        flaws |= overlapped;

    d_last_end = facts.sample_index + facts.sample_count;
    d_last_noise = std::pow(10.0f, (facts.power_dbfs - facts.snr_db) / 10);
    return flaws;
}

} // namespace gr::rffi::phy
