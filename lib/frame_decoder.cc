// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/frame_decoder.h>

#include "phy/mpdu_reader.h"
#include "stream_end.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

class frame_decoder_impl : public frame_decoder, public watched_block, public leaves_items {
public:
    frame_decoder_impl() : gr::block("frame_decoder", ports({1}), ports({sizeof(frame)})) {
        d_min_output_buffer = {buffered_frames};
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override {
        counter_map counters;
        for (size_t i = 0; i < d_burst_counts.size(); ++i)
            counters[frame_outcome_name(i)] = d_burst_counts[i];
        return counters;
    }

    bool start() override {
        expect_to_leave();
        return true;
    }

    bool stop() override {
        watched_block::stop();
        std::vector<char> items;
        while (d_reader.has_next()) {
            items.resize(items.size() + sizeof(frame));
            d_reader.write_next(*reinterpret_cast<frame*>(&items[items.size() - sizeof(frame)]));
        }
        leave({items});
        return true;
    }

    // The equalizer produces whole bursts only, so one byte means that one is there.
    void forecast(int, gr_vector_int& required) override { required[0] = 1; }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        const auto* in = static_cast<const char*>(inputs[0]);
        auto* out = static_cast<frame*>(outputs[0]);
        int taken = 0, made = 0;
        while (made < room && taken < available[0]) {
            const auto& burst = *reinterpret_cast<const phy::received_burst*>(in + taken);
            if (!d_reader.has_next())
                ++d_burst_counts[static_cast<size_t>(d_reader.begin(burst))];
            d_reader.write_next(out[made++]);
            if (!d_reader.has_next())
                taken += burst.size_bytes();
        }
        consume(0, taken);
        return made;
    }

private:
    phy::mpdu_reader d_reader;
    std::array<std::atomic<uint64_t>, frame_outcome_count> d_burst_counts{};
};

} // namespace

frame_decoder::sptr frame_decoder::make() {
    return gnuradio::make_block_sptr<frame_decoder_impl>();
}

} // namespace gr::rffi
