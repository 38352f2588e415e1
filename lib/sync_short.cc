// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/sync_short.h>

#include "phy/short_training.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

using detector = phy::short_training_detector;

class sync_short_impl : public sync_short {
public:
    sync_short_impl()
        : gr::block("sync_short", ports({sizeof(gr_complex)}), ports({sizeof(phy::detection)})) {
        static_assert(buffered_samples > 4 * longest_burst_samples);
        ask_for_buffers(*this, room_per_search, buffered_samples);
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override {
        return {{"samples", d_sample_count}, {"short_training_fields", d_field_count}};
    }

    bool start() override {
        if (d_input.restart()) {
            d_detector = detector();
            d_has_ended = false;
        }
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required[0] = d_input.required(); }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        if (d_has_ended)
            return WORK_DONE;
        d_input.update(inputs[0], available[0]);
        const phy::sample_view& samples = d_input.view();
        auto* const first = static_cast<phy::detection*>(outputs[0]);
        auto* out = first;

        const auto has_room = [&] { return out + room_per_search <= first + room; };
        const auto has_step = [&] {
            return samples.holds(d_detector.position(), detector::step_samples);
        };
        while (has_step() && has_room())
            out = d_detector.search(samples, out);
        d_has_ended = d_input.reaches(d_detector.position() + detector::step_samples) &&
                      !has_step() && has_room();
        if (d_has_ended)
            out = d_detector.finish(samples, out);
        d_field_count += std::count_if(first, out, [](const phy::detection& detection) {
            return detection.found == phy::detection::training;
        });

        *out++ = {d_has_ended ? phy::detection::end_of_input : d_detector.progress(), 0,
                  phy::detection::nothing};
        d_sample_count += std::min(d_detector.position(), samples.end) - samples.begin;
        d_input.release_before(d_detector.position());
        return out - first;
    }

private:
    static constexpr int room_per_search = detector::max_detections + 1;

    sample_input d_input{*this};
    detector d_detector;
    bool d_has_ended = false;
    std::atomic<uint64_t> d_sample_count = 0, d_field_count = 0;
};

} // namespace

sync_short::sptr sync_short::make() {
    return gnuradio::make_block_sptr<sync_short_impl>();
}

} // namespace gr::rffi
