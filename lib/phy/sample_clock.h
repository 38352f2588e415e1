// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

namespace gr::rffi::phy {

//! The time of each sample, from a radio's occasional time stamps, and the gaps that they reveal.
class sample_clock {
public:
    //! `start_time_s` is the time of sample 0 until a stamp says otherwise.
    explicit sample_clock(double start_time_s);

    //! Stamps come in order. Returns how many samples went missing just before this one, if any.
    std::optional<int64_t> stamp(int64_t sample_index, int64_t whole_s, double fraction_s);

    double time_s(int64_t sample_index) const;

    //! Whether time jumps between any two samples in [first, last).
    bool has_gap(int64_t first, int64_t last) const;

    //! Nothing before this sample will be asked about again.
    void forget_before(int64_t sample_index);

private:
    struct anchor {
        int64_t sample_index;
        int64_t whole_s; // Kept apart: a double holds Unix time only to five samples.
        double fraction_s;
        bool follows_gap;

        double fraction_at(int64_t index) const;
    };

    std::deque<anchor> d_anchors;
    bool d_is_stamped = false;
};

} // namespace gr::rffi::phy
