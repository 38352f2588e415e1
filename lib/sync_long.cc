// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/sync_long.h>

#include "phy/ofdm/long_training.h"
#include "stream_end.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

class sync_long_impl : public sync_long, public watched_block {
public:
    sync_long_impl()
        : gr::block("sync_long", detection_inputs::signature(), ports({sizeof(phy::detection)})) {
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override { return {{"preambles", d_preamble_count}}; }

    bool start() override {
        d_inputs = detection_inputs();
        d_detector = {};
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required = d_inputs.required(); }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        phy::stage_input input = d_inputs.open(*this, available, inputs);
        auto* out = static_cast<phy::detection*>(outputs[0]);
        int made = 0;
        for (; made < room; ++made) {
            const auto next = d_detector.next(input);
            if (!next)
                break;
            out[made] = *next;
            d_preamble_count += next->found == phy::detection::training;
        }
        d_inputs.close(*this, input, d_detector.first_needed(), made < room);
        return made;
    }

private:
    detection_inputs d_inputs;
    phy::long_training_detector d_detector;
    std::atomic<uint64_t> d_preamble_count = 0;
};

} // namespace

sync_long::sptr sync_long::make() {
    return gnuradio::make_block_sptr<sync_long_impl>();
}

} // namespace gr::rffi
