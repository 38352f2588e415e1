// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/sync_short.h>

#include "phy/ofdm/short_training.h"
#include "stream_end.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

using detector = phy::short_training_detector;

class sync_short_impl : public sync_short, public watched_block {
public:
    sync_short_impl()
        : gr::block("sync_short", ports({sizeof(gr_complex)}), ports({sizeof(phy::detection)})) {
        // On idle air it reports about this seldom. Only its speed depends on being believed.
        set_relative_rate(1, 1 << 19);
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override {
        return {{"samples", d_sample_count}, {"short_training_fields", d_field_count}};
    }

    bool start() override {
        d_detector = detector();
        return true;
    }

    void forecast(int, gr_vector_int& required) override {
        const bool can_go_on = d_detector.has_pending() || final_input_count(*this);
        required[0] = can_go_on ? 0 : detector::step_samples;
    }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        if (d_detector.has_ended())
            return WORK_DONE;
        const phy::sample_view samples = input_samples(*this, inputs[0], available[0]);
        const bool are_last = final_input_count(*this) == available[0];
        auto* out = static_cast<phy::detection*>(outputs[0]);
        int made = 0;
        for (; made < room; ++made) {
            const auto next = d_detector.next(samples, are_last);
            if (!next)
                break;
            out[made] = *next;
            d_field_count += next->found == phy::detection::training;
        }
        d_sample_count += std::min(d_detector.position(), samples.end) - samples.begin;
        consume_before(*this, samples, d_detector.position());
        return made;
    }

private:
    detector d_detector;
    std::atomic<uint64_t> d_sample_count = 0, d_field_count = 0;
};

} // namespace

sync_short::sptr sync_short::make() {
    return gnuradio::make_block_sptr<sync_short_impl>();
}

} // namespace gr::rffi
