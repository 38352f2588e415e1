// SPDX-License-Identifier: GPL-3.0-or-later
// What the blocks share in dealing with the scheduler.
#pragma once

#include "phy/detection.h"

#include <gnuradio/block.h>
#include <gnuradio/io_signature.h>

namespace gr::rffi {

// Large buffers let one wake-up do much work.
constexpr int buffered_frames = 256;

inline io_signature::sptr ports(const std::vector<int>& item_sizes) {
    return io_signature::makev(item_sizes.size(), item_sizes.size(), item_sizes);
}

//! The samples on a block's input 0.
inline phy::sample_view input_samples(gr::block& block, const void* items, int count) {
    const int64_t begin = block.nitems_read(0);
    return {static_cast<const gr_complex*>(items), begin, begin + count};
}

inline void consume_before(gr::block& block, const phy::sample_view& samples, int64_t index) {
    block.consume(0, samples.slice(samples.begin, index).end - samples.begin);
}

/*!
 * The inputs of a block that takes samples and detections. It only ever waits for detections: they
 * go on coming as long as samples do, and the last one tells of the end.
 */
class detection_inputs {
public:
    static io_signature::sptr signature() {
        return ports({sizeof(gr_complex), sizeof(phy::detection)});
    }

    gr_vector_int required() const { return {0, d_passed_over + 1}; }

    phy::stage_input open(gr::block& block, const gr_vector_int& counts,
                          const gr_vector_const_void_star& items) {
        d_first = static_cast<const phy::detection*>(items[1]);
        return {input_samples(block, items[0], counts[0]), d_first, d_first + counts[1]};
    }

    //! `is_starved`: the stage stopped for lack of input, not of room.
    void close(gr::block& block, const phy::stage_input& input, int64_t first_needed,
               bool is_starved) {
        // The scheduler counts the samples first, so the detections may know of more.
        const bool is_current = input.samples.end >= input.end[-1].sample_index;
        d_passed_over = is_starved && is_current ? input.end - input.next : 0;
        consume_before(block, input.samples, first_needed);
        block.consume(1, input.next - d_first);
    }

private:
    const phy::detection* d_first = nullptr;
    int d_passed_over = 0;
};

} // namespace gr::rffi
