// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/frame_equalizer.h>

#include "phy/equalizer.h"
#include "phy/sample_clock.h"
#include "streams.h"

#include <atomic>

namespace gr::rffi {
namespace {

// A burst stays open until the synchronisers have searched past its end or found another preamble.
// So a false header never hides the next frame, and no sample is demodulated for two bursts.
class frame_equalizer_impl : public frame_equalizer {
public:
    explicit frame_equalizer_impl(double start_time_s)
        : gr::block("frame_equalizer", ports({sizeof(gr_complex), sizeof(lifted_preamble)}),
                    ports({1})),
          d_start_time_s(start_time_s) {
        // A call stops once a longest burst would not fit, so it needs room for more than one.
        ask_for_buffers(*this, 2 * phy::max_soft_burst_bytes, buffered_frames);
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override {
        return {{"non_ofdm_bursts", d_non_ofdm_count},
                {"overflows", d_overflow_count},
                {"dropped_samples", d_dropped_count}};
    }

    bool start() override {
        if (d_input.restart()) {
            d_clock = phy::sample_clock(d_start_time_s);
            d_open.reset();
            d_tags_read_until = 0;
        }
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required = {d_input.required(), 1}; }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        d_input.update(inputs[0], available[0]);
        read_time_tags();
        const auto* in = static_cast<const lifted_preamble*>(inputs[1]);
        auto* const first = d_out = static_cast<char*>(outputs[0]);

        int64_t progress = 0;
        int taken = 0;
        for (; taken < available[1] && d_out + phy::max_soft_burst_bytes <= first + room; ++taken) {
            const phy::detection& next = in[taken].detection;
            if (d_open && !advance_open_burst(next))
                break;
            progress = next.sample_index;
            if (d_open)
                continue;
            if (next.found == phy::detection::training)
                d_open = {in[taken], {}};
            else if (next.found == phy::detection::energy)
                ++d_non_ofdm_count;
        }
        const int64_t keep_from = d_open ? d_open->preamble.detection.sample_index : progress;
        d_clock.forget_before(keep_from);
        d_input.release_before(keep_from);
        consume(1, taken);
        return d_out - first;
    }

private:
    struct open_burst {
        lifted_preamble preamble;
        std::optional<int64_t> claimed_end;
    };

    //! Does all that is settled once `next` is known. False if that must wait for samples.
    bool advance_open_burst(const phy::detection& next) {
        const auto is_settled = [&](int64_t index) {
            return next.found == phy::detection::training || next.sample_index >= index;
        };
        const int64_t start = d_open->preamble.detection.sample_index;
        if (!d_open->claimed_end) {
            if (!is_settled(start + phy::legacy_data_field))
                return true;
            if (!d_input.reaches(start + phy::header_samples))
                return false;
            d_open->claimed_end = d_equalizer.begin(d_input.view(), d_open->preamble.detection);
        }
        if (!is_settled(*d_open->claimed_end) || d_equalizer.is_own_training(next.sample_index))
            return true;
        // A recorder's squelch may have cut out the next burst's short symbols, so that it only
        // seems to overlap this one.
        const int64_t end =
            std::min(*d_open->claimed_end, next.sample_index + phy::first_long_symbol);
        if (!d_input.reaches(end + phy::equalizer::overrun_samples))
            return false;
        close_burst(start, end, next.sample_index);
        return true;
    }

    void close_burst(int64_t start, int64_t end, int64_t next_start) {
        const phy::sample_view& samples = d_input.view();
        phy::equalizer::cut cut = {frame_outcome::interrupted, next_start, end};
        if (d_clock.has_gap(start, std::min(end, next_start)))
            cut = {frame_outcome::overflow, start, start};
        else if (end > samples.end)
            cut = {frame_outcome::truncated, samples.end, samples.end};

        auto& burst = *new (d_out) phy::soft_burst{};
        d_equalizer.finish(samples, cut, burst);
        burst.facts.time_s = d_clock.time_s(start);
        std::copy_n(d_open->preamble.samples.begin(), preamble_samples, burst.facts.preamble);
        d_out += burst.size_bytes();
        d_open.reset();
    }

    void read_time_tags() {
        static const pmt::pmt_t key = pmt::mp("rx_time");
        get_tags_in_range(d_tags, 0, d_tags_read_until, d_input.view().end, key);
        d_tags_read_until = d_input.view().end;
        for (const tag_t& tag : d_tags) {
            if (!pmt::is_tuple(tag.value) || pmt::length(tag.value) != 2)
                continue;
            const auto dropped =
                d_clock.stamp(tag.offset, pmt::to_uint64(pmt::tuple_ref(tag.value, 0)),
                              pmt::to_double(pmt::tuple_ref(tag.value, 1)));
            d_overflow_count += dropped.has_value();
            d_dropped_count += dropped.value_or(0);
        }
    }

    sample_input d_input{*this};
    phy::equalizer d_equalizer;
    const double d_start_time_s;
    phy::sample_clock d_clock{d_start_time_s};
    std::optional<open_burst> d_open;
    char* d_out = nullptr;
    std::vector<tag_t> d_tags;
    uint64_t d_tags_read_until = 0;
    std::atomic<uint64_t> d_non_ofdm_count = 0, d_overflow_count = 0, d_dropped_count = 0;
};

} // namespace

frame_equalizer::sptr frame_equalizer::make(double start_time_s) {
    return gnuradio::make_block_sptr<frame_equalizer_impl>(start_time_s);
}

} // namespace gr::rffi
