// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/sync_long.h>

#include "phy/long_training.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

using detector = phy::long_training_detector;

class sync_long_impl : public sync_long {
public:
    sync_long_impl()
        : gr::block("sync_long", ports({sizeof(gr_complex), sizeof(phy::detection)}),
                    ports({sizeof(lifted_preamble)})) {
        d_min_output_buffer = {buffered_frames};
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override { return {{"preambles", d_preamble_count}}; }

    bool start() override {
        if (d_input.restart())
            d_detector = detector();
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required = {d_input.required(), 1}; }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        d_input.update(inputs[0], available[0]);
        const auto* in = static_cast<const phy::detection*>(inputs[1]);
        auto* out = static_cast<lifted_preamble*>(outputs[0]);

        int64_t progress = 0;
        int taken = 0, made = 0;
        for (; taken < available[1] && made < room; ++taken, ++made) {
            const phy::detection& rough = in[taken];
            progress = rough.sample_index - detector::max_correction;
            out[made].detection = {progress, 0, rough.found};
            if (rough.found != phy::detection::training)
                continue;
            if (!d_input.reaches(rough.sample_index + detector::lookahead))
                break;
            if (lift(rough, out[made]))
                ++d_preamble_count;
            else
                out[made].detection.found = phy::detection::nothing;
        }
        d_input.release_before(progress);
        consume(1, taken);
        return made;
    }

private:
    bool lift(const phy::detection& rough, lifted_preamble& out) {
        const phy::sample_view& samples = d_input.view();
        const auto exact = d_detector.confirm(samples, rough);
        if (!exact || !samples.holds(exact->sample_index + preamble_offset, preamble_samples))
            return false;
        out.detection = *exact;
        std::copy_n(samples.at(exact->sample_index + preamble_offset), preamble_samples,
                    out.samples.begin());
        return true;
    }

    sample_input d_input{*this};
    detector d_detector;
    std::atomic<uint64_t> d_preamble_count = 0;
};

} // namespace

sync_long::sptr sync_long::make() {
    return gnuradio::make_block_sptr<sync_long_impl>();
}

} // namespace gr::rffi
