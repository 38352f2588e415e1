// SPDX-License-Identifier: GPL-3.0-or-later
// What spoils a fingerprint, told from the samples alone and whatever their scale.
#pragma once

#include "extremes.h"

#include <gnuradio/rffi/frame.h>

#include <cmath>
#include <vector>

namespace gr::rffi::phy {

//! What only a burst's own modulation can tell. Powers are in the input's units.
struct preamble_check {
    uint8_t flaws = 0;
    //! The most, and the least, that some part of the preamble holds besides its transmitter's.
    float most_noise = 0, least_noise = INFINITY;
    //! From this sample to the burst's end, the transmitter keeps its power,
    int64_t steady_from = 0;
    float least_step_db = 1; //!< to well within this.
    //! From this sample on, nothing repeats.
    int64_t random_from = 0;
    //! Whether the phases of those samples are then random too.
    bool is_circular = false;
};

//! Takes the bursts of one input in order.
class flaw_finder {
public:
    //! No later sample of a burst is measured, so none is inspected.
    static constexpr int inspected_samples = 12000;

    //! The `frame_flaw` bits of a demodulated burst that is its own until `end`.
    uint8_t find(const sample_view& samples, int64_t end, const frame_facts& facts,
                 const preamble_check& preamble);

private:
    bool is_clipped(const sample_view& samples, const extent& range, bool is_circular);
    bool has_level_step(const sample_view& samples, complex dc, float least_step_db);
    bool is_overlapped(const sample_view& samples, const frame_facts& facts,
                       const preamble_check& preamble, float step) const;

    float d_high_rail = NAN, d_low_rail = NAN; // The converter's limits, once a burst shows them.
    int64_t d_last_end = 0;
    float d_last_noise = INFINITY;
    std::vector<float> d_energy_so_far;
};

} // namespace gr::rffi::phy
