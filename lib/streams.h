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

//! The samples on one of a block's inputs.
inline phy::sample_view input_samples(gr::block& block, const void* items, int count,
                                      int port = 0) {
    const int64_t begin = block.nitems_read(port);
    return {static_cast<const gr_complex*>(items), begin, begin + count};
}

inline void consume_before(gr::block& block, const phy::sample_view& samples, int64_t index,
                           int port = 0) {
    block.consume(port, samples.slice(samples.begin, index).end - samples.begin);
}

/*!
 * The inputs of a block that takes samples and detections. It waits for detections, which go on
 * coming as long as samples do, and of which the last tells of the end. Only wide samples, which
 * come by another way, can lag behind those.
 */
class detection_inputs {
public:
    //! With a `wide_multiple`, a third input has that many samples for each of the first's.
    explicit detection_inputs(int wide_multiple = 0) : d_wide_multiple(wide_multiple) {}

    static io_signature::sptr signature(bool has_wide = false) {
        std::vector<int> sizes = {sizeof(gr_complex), sizeof(phy::detection), sizeof(gr_complex)};
        sizes.resize(has_wide ? 3 : 2);
        return ports(sizes);
    }

    gr_vector_int required() const {
        gr_vector_int counts = {0, d_passed_over + 1, d_wide_required};
        counts.resize(d_wide_multiple ? 3 : 2);
        return counts;
    }

    phy::stage_input open(gr::block& block, const gr_vector_int& counts,
                          const gr_vector_const_void_star& items) {
        d_first = static_cast<const phy::detection*>(items[1]);
        phy::stage_input input = {input_samples(block, items[0], counts[0]), d_first,
                                  d_first + counts[1]};
        if (d_wide_multiple) {
            input.wide = {input_samples(block, items[2], counts[2], 2), d_wide_multiple};
            const int64_t wide_end = input.wide.samples.end / d_wide_multiple;
            d_wide_lags = wide_end < input.samples.end;
            input.samples = input.samples.slice(input.samples.begin, wide_end);
        }
        return input;
    }

    //! `is_starved`: the stage stopped for lack of input, not of room.
    void close(gr::block& block, const phy::stage_input& input, int64_t first_needed,
               bool is_starved) {
        // The scheduler counts the samples first, so the detections may know of more.
        const bool is_current = input.samples.end >= input.end[-1].sample_index;
        d_passed_over = is_starved && is_current ? input.end - input.next : 0;
        consume_before(block, input.samples, first_needed);
        block.consume(1, input.next - d_first);
        if (d_wide_multiple) {
            const phy::sample_view& wide = input.wide.samples;
            const int64_t kept_from = std::min(first_needed, input.samples.end) * d_wide_multiple;
            consume_before(block, wide, kept_from, 2);
            const phy::sample_view kept = wide.slice(kept_from, wide.end);
            d_wide_required = is_starved && d_wide_lags ? kept.end - kept.begin + 1 : 0;
        }
    }

private:
    const phy::detection* d_first = nullptr;
    int d_passed_over = 0;
    int d_wide_multiple, d_wide_required = 0;
    bool d_wide_lags = false;
};

} // namespace gr::rffi
