// SPDX-License-Identifier: GPL-3.0-or-later
#include "sample_clock.h"

#include <gnuradio/rffi/frame.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi::phy {

double sample_clock::anchor::fraction_at(int64_t index) const {
    return fraction_s + (index - sample_index) / sample_rate_hz;
}

sample_clock::sample_clock(double start_time_s) : d_anchors{{0, 0, start_time_s, false}} {}

std::optional<int64_t> sample_clock::stamp(int64_t sample_index, int64_t whole_s,
                                           double fraction_s) {
    const anchor& last = d_anchors.back();
    const double jump_samples =
        (double(whole_s) - last.whole_s + fraction_s - last.fraction_at(sample_index)) *
        sample_rate_hz;
    // A resampler moves tags to the nearest sample.
    const bool is_gap = d_is_stamped && std::abs(jump_samples) > 1.5;
    if (!d_is_stamped)
        d_anchors.clear();
    d_is_stamped = true;
    d_anchors.push_back({sample_index, whole_s, fraction_s, is_gap});
    return is_gap ? std::optional<int64_t>(std::llround(std::clamp(jump_samples, 0.0, 1e15)))
                  : std::nullopt;
}

double sample_clock::time_s(int64_t sample_index) const {
    const anchor& nearest =
        *std::find_if(d_anchors.rbegin(), d_anchors.rend() - 1,
                      [&](const anchor& a) { return a.sample_index <= sample_index; });
    return nearest.whole_s + nearest.fraction_at(sample_index);
}

bool sample_clock::has_gap(int64_t first, int64_t last) const {
    return std::any_of(d_anchors.begin(), d_anchors.end(), [&](const anchor& a) {
        return a.follows_gap && a.sample_index > first && a.sample_index < last;
    });
}

void sample_clock::forget_before(int64_t sample_index) {
    while (d_anchors.size() > 1 && d_anchors[1].sample_index <= sample_index)
        d_anchors.pop_front();
}

} // namespace gr::rffi::phy
