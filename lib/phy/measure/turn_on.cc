// SPDX-License-Identifier: GPL-3.0-or-later
#include "turn_on.h"

#include "trends.h"

#include "phy/extremes.h"
#include "phy/kernels.h"
#include "phy/ofdm/ofdm.h"

#include <gnuradio/rffi/frame.h>

namespace gr::rffi::phy {

bool may_have_transient(const sample_view& samples, int64_t start, float cfo_rad_per_sample) {
    constexpr int first = preamble_offset + 8, count = 64;
    constexpr float limit_rad = two_pi * 15e3 / sample_rate_hz * short_symbol_samples;
    if (!samples.holds(start + first, count + short_symbol_samples))
        return true;
    const complex* early = samples.at(start + first);
    const complex mean = measure_extent(early, count).mean;
    const complex turn = dot(early + short_symbol_samples, early, count, mean) *
                         std::polar(1.0f, -cfo_rad_per_sample * short_symbol_samples);
    return !(std::abs(turn.imag()) < limit_rad * turn.real());
}

void report_ramp(const sample_view& samples, int64_t start, bool has_transient, measurements& out) {
    if (!samples.holds(start, short_training_end))
        return;
    const complex dc(out.receiver_dc_re, out.receiver_dc_im);
    const complex image(out.receiver_image_re, out.receiver_image_im);
    const auto short_symbol = [&](int index) {
        return samples.at(start + index * short_symbol_samples);
    };
    // Once the echoes have arrived, every short symbol has the same power in any channel.
    const auto power = [&](int index) {
        float sum = 0;
        for (const complex* z = short_symbol(index); z != short_symbol(index + 1); ++z)
            sum += std::norm(*z - dc - image * std::conj(*z - dc));
        return sum;
    };
    // The share of their power that does not repeat in the next symbols.
    const auto change = [&](int index, int symbol_count) {
        const complex *own = short_symbol(index), *next = short_symbol(index + 1);
        const int count = symbol_count * short_symbol_samples;
        return 1 - std::sqrt(std::norm(dot(own, next, count, dc)) /
                             (energy(own, count, dc) * energy(next, count, dc)));
    };
    // The misfit knows nothing of a neighbouring channel.
    const float noise = std::max(std::exp(2 * out.frame_misfit_db / db_per_neper), change(5, 3));
    const float ratio = 3 * power(1) / (power(6) + power(7) + power(8));
    const float ramp_db = db_per_neper / 2 * std::log(ratio + (ratio - 1) * noise);
    // A squelch or an AGC that acts before the stored preamble is no flaw, but is no ramp either.
    const float change_limit = 0.02f + 2 * noise;
    if (!(std::abs(ramp_db) < 3 && (change(1, 1) < change_limit || change(0, 1) < change_limit)))
        return;
    // A transient slides the field's few tones across the channel's ripples.
    const float unsteadiness_db = has_transient ? 0.08f : 0.03f;
    out.frame_ramp_db = ramp_db;
    out.frame_ramp_error_db =
        std::hypot(db_per_neper * std::sqrt(noise / 2 * (1 + 1 / 3.0f) / short_symbol_samples),
                   unsteadiness_db);
}

} // namespace gr::rffi::phy
