// SPDX-License-Identifier: GPL-3.0-or-later
#include "timeline.h"

#include <algorithm>
#include <cmath>

namespace gr::rffi::phy {

timeline::timeline(double start_time_s, double samples_per_s)
    : d_samples_per_s(samples_per_s), d_anchors{{0, 0, start_time_s, 0, false}} {}

timeline::anchor timeline::carried_to(int64_t sample_index) const {
    const anchor& last =
        *std::find_if(d_anchors.rbegin(), d_anchors.rend() - 1,
                      [&](const anchor& a) { return a.sample_index <= sample_index; });
    const double elapsed_s = (sample_index - last.sample_index) / d_samples_per_s;
    return {sample_index, last.whole_s, last.fraction_s + elapsed_s, last.frequency_hz, false};
}

std::optional<int64_t> timeline::stamp_time(int64_t sample_index, double whole_s,
                                            double fraction_s) {
    const anchor expected = carried_to(sample_index);
    const double jump_samples =
        (whole_s - expected.whole_s + fraction_s - expected.fraction_s) * d_samples_per_s;
    // A resampler moves tags to the nearest sample.
    const bool is_gap = d_is_stamped && std::abs(jump_samples) > 1.5;
    d_is_stamped = true;
    d_anchors.push_back({sample_index, whole_s, fraction_s, expected.frequency_hz, is_gap});
    return is_gap ? std::optional<int64_t>(std::llround(std::clamp(jump_samples, 0.0, 1e15)))
                  : std::nullopt;
}

void timeline::stamp_frequency(int64_t sample_index, double frequency_hz) {
    d_anchors.push_back(carried_to(sample_index));
    d_anchors.back().frequency_hz = frequency_hz;
}

void timeline::renumber(int64_t sample_index) {
    d_anchors = {carried_to(sample_index)};
    d_anchors.front().sample_index = 0;
    d_earlier_samples += sample_index;
}

void timeline::place(frame_facts& facts) const {
    // The input may begin inside a burst's first symbols.
    const int64_t first_heard = std::max<int64_t>(facts.sample_index, 0);
    const anchor here = carried_to(first_heard);
    facts.time_s =
        here.whole_s + (here.fraction_s + (facts.sample_index - first_heard) / d_samples_per_s);
    facts.frequency_hz = here.frequency_hz;
    facts.sample_index += d_earlier_samples;
    facts.bandwidth_hz = d_samples_per_s;
    for (float* rate :
         {&facts.cfo_hz, &facts.frame_cfo_hz, &facts.frame_cfo_error_hz, &facts.rate_mbps})
        *rate *= d_samples_per_s / sample_rate_hz;
}

bool timeline::has_gap(int64_t first, int64_t last) const {
    return std::any_of(d_anchors.begin(), d_anchors.end(), [&](const anchor& a) {
        return a.follows_gap && a.sample_index > first && a.sample_index < last;
    });
}

void timeline::forget_before(int64_t sample_index) {
    while (d_anchors.size() > 1 && d_anchors[1].sample_index <= sample_index)
        d_anchors.pop_front();
}

} // namespace gr::rffi::phy
