// SPDX-License-Identifier: GPL-3.0-or-later
// What the blocks share in dealing with the scheduler.
#pragma once

#include "phy/detection.h"
#include "phy/sample_view.h"

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>
#include <gnuradio/rffi/frame.h>

#include <optional>

namespace gr::rffi {

//! The item between `sync_long` and `frame_equalizer`. Only a training detection has samples.
struct lifted_preamble {
    phy::detection detection;
    std::array<gr_complex, preamble_samples> samples;
};

// Large buffers let one wake-up do much work.
constexpr int buffered_samples = 1 << 19;
constexpr int buffered_frames = 256;

/*!
 * Guarantees `general_work` room for `output_room` items, and input buffers of `input_items`. A
 * block does not own those, but the scheduler makes them twice what one output multiple seems to
 * need.
 */
inline void ask_for_buffers(gr::block& block, int output_room, int input_items) {
    block.set_output_multiple(output_room);
    block.set_relative_rate(output_room, input_items / 2);
}

inline io_signature::sptr ports(const std::vector<int>& item_sizes) {
    return io_signature::makev(item_sizes.size(), item_sizes.size(), item_sizes);
}

//! The samples on a block's input 0, for a block that waits for whole stretches of them.
class sample_input {
public:
    explicit sample_input(gr::block& owner) : d_owner(owner) {}

    //! For `start`: whether the scheduler counts items from 0 again, as in a second run.
    bool restart() {
        const bool is_new = d_owner.nitems_read(0) == 0 && d_owner.nitems_written(0) == 0;
        if (is_new)
            d_awaited_end = 0;
        return is_new;
    }

    //! For `forecast`. Asks for nothing once the source has ended, so the last bursts are finished.
    int required() const {
        if (final_count())
            return 0;
        return std::max<int64_t>(0, d_awaited_end - int64_t(d_owner.nitems_read(0)));
    }

    //! Call at the start of each `general_work`.
    void update(const void* items, int count) {
        const int64_t begin = d_owner.nitems_read(0);
        d_view = {static_cast<const gr_complex*>(items), begin, begin + count};
        d_is_final = final_count() == count;
    }

    const phy::sample_view& view() const { return d_view; }

    //! The view reaches the end of the whole input.
    bool is_final() const { return d_is_final; }

    //! Whether the view holds every sample that will come before `end`. If not, awaits them.
    bool reaches(int64_t end) {
        if (end <= d_view.end || d_is_final)
            return true;
        d_awaited_end = end;
        return false;
    }

    //! Consumes the samples before `index`; call once, at the end of `general_work`.
    void release_before(int64_t index) {
        d_owner.consume(0, std::clamp(index, d_view.begin, d_view.end) - d_view.begin);
    }

private:
    //! How many samples are left, once the source has ended.
    std::optional<int> final_count() const {
        const auto reader = d_owner.detail()->input(0);
        const gr::thread::scoped_lock lock(*reader->mutex());
        return reader->done() ? std::optional(reader->items_available()) : std::nullopt;
    }

    gr::block& d_owner;
    phy::sample_view d_view;
    bool d_is_final = false;
    int64_t d_awaited_end = 0;
};

} // namespace gr::rffi
