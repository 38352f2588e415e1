// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/frame.h>

#include <deque>
#include <optional>

namespace gr::rffi::phy {

/*!
 * When, and at what frequency, each sample was taken: from a radio's occasional stamps, which come
 * in the order of their samples and must be finite.
 */
class timeline {
public:
    //! `start_time_s` is the time of sample 0 until a stamp says otherwise.
    timeline(double start_time_s, double samples_per_s);

    //! Returns how many samples went missing just before this one, if time jumps here.
    std::optional<int64_t> stamp_time(int64_t sample_index, double whole_s, double fraction_s);
    void stamp_frequency(int64_t sample_index, double frequency_hz);

    //! From now on the stream calls this sample 0. Frames go on counting as before.
    void renumber(int64_t sample_index);

    //! Sets a burst's time and frequency, and scales what was measured as if at 20 MS/s.
    void place(frame_facts& facts) const;

    //! Whether time jumps between any two samples in [first, last).
    bool has_gap(int64_t first, int64_t last) const;

    //! Nothing before this sample will be asked about again.
    void forget_before(int64_t sample_index);

private:
    struct anchor {
        int64_t sample_index;
        double whole_s; // Kept apart: one double holds Unix time only to five samples.
        double fraction_s;
        double frequency_hz;
        bool follows_gap;
    };

    anchor carried_to(int64_t sample_index) const;

    double d_samples_per_s;
    std::deque<anchor> d_anchors;
    int64_t d_earlier_samples = 0;
    bool d_is_stamped = false;
};

} // namespace gr::rffi::phy
