// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/frame_equalizer.h>

#include "phy/framer.h"
#include "stream_end.h"
#include "streams.h"
#include "tag_number.h"

#include <atomic>

namespace gr::rffi {
namespace {

constexpr int burst_room = sizeof(phy::received_burst);

int wide_multiple(double bandwidth_hz, double wide_rate_hz) {
    const double multiple = wide_rate_hz / sample_rate_hz;
    if (multiple && !(bandwidth_hz == sample_rate_hz && multiple >= 2 && multiple <= 12 &&
                      multiple == std::floor(multiple)))
        throw std::invalid_argument(
            "wide_rate_hz must be 0, or 2 to 12 times 20e6 around a channel of 20 MHz");
    return multiple;
}

class frame_equalizer_impl : public frame_equalizer, public watched_block {
public:
    frame_equalizer_impl(double start_time_s, double bandwidth_hz, double wide_rate_hz,
                         double wide_offset_hz)
        : gr::block("frame_equalizer", detection_inputs::signature(wide_rate_hz), ports({1})),
          d_first_times(start_time_s, bandwidth_hz),
          d_wide_multiple(wide_multiple(bandwidth_hz, wide_rate_hz)),
          d_wide_offset_hz(wide_offset_hz) {
        if (!(bandwidth_hz > 0 && std::isfinite(bandwidth_hz)))
            throw std::invalid_argument("bandwidth_hz must be a positive number");
        if (!std::isfinite(wide_offset_hz))
            throw std::invalid_argument("wide_offset_hz must be a number");
        set_output_multiple(burst_room);
        d_min_output_buffer = {4 * burst_room}; // A call gets half of it, and needs one to spare.
        set_tag_propagation_policy(TPP_DONT);
    }

    counter_map counters() const override {
        return {{"bursts", d_burst_count},
                {"non_ofdm_bursts", d_non_ofdm_count},
                {"overflows", d_overflow_count},
                {"dropped_samples", d_dropped_count}};
    }

    // The scheduler counts from 0 again. That is a new capture only if the last one has ended.
    bool start() override {
        if (d_has_ended)
            d_times = d_first_times;
        else
            d_times.renumber(d_samples_seen);
        d_framer.emplace(d_times);
        d_inputs = detection_inputs(d_wide_multiple);
        d_samples_seen = 0;
        d_has_ended = false;
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required = d_inputs.required(); }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        phy::stage_input input = d_inputs.open(*this, available, inputs);
        input.wide.offset_hz = d_wide_offset_hz;
        read_tags(input.samples.end);
        d_has_ended = input.end[-1].found == phy::detection::end_of_input;
        int made = 0;
        while (made + burst_room <= room) {
            auto& burst =
                *reinterpret_cast<phy::received_burst*>(static_cast<char*>(outputs[0]) + made);
            if (!d_framer->next(input, burst))
                break;
            made += burst.size_bytes();
            ++d_burst_count;
        }
        d_non_ofdm_count += d_framer->take_stray_count();
        d_inputs.close(*this, input, d_framer->release(input), made + burst_room <= room);
        return made;
    }

private:
    void read_tags(int64_t end) {
        static const pmt::pmt_t time_key = pmt::mp("rx_time"), frequency_key = pmt::mp("rx_freq");
        get_tags_in_range(d_tags, 0, std::exchange(d_samples_seen, end), end);
        for (const tag_t& tag : d_tags) {
            const bool is_malformed = (tag.key == time_key && !read_time(tag)) ||
                                      (tag.key == frequency_key && !read_frequency(tag));
            if (is_malformed && !std::exchange(d_has_warned, true))
                d_logger->warn("ignoring malformed tags, such as " + pmt::write_string(tag.key) +
                               " at sample " + std::to_string(tag.offset));
        }
    }

    bool read_time(const tag_t& tag) {
        if (!pmt::is_tuple(tag.value) || pmt::length(tag.value) != 2)
            return false;
        const auto whole_s = tag_number(pmt::tuple_ref(tag.value, 0));
        const auto fraction_s = tag_number(pmt::tuple_ref(tag.value, 1));
        if (!whole_s || !fraction_s)
            return false;
        const auto dropped = d_times.stamp_time(tag.offset, *whole_s, *fraction_s);
        d_overflow_count += dropped.has_value();
        d_dropped_count += dropped.value_or(0);
        return true;
    }

    bool read_frequency(const tag_t& tag) {
        const auto frequency_hz = tag_number(tag.value);
        if (frequency_hz)
            d_times.stamp_frequency(tag.offset, *frequency_hz);
        return frequency_hz.has_value();
    }

    const phy::timeline d_first_times;
    const int d_wide_multiple;
    const double d_wide_offset_hz;
    phy::timeline d_times = d_first_times;
    std::optional<phy::framer> d_framer;
    detection_inputs d_inputs;
    std::vector<tag_t> d_tags;
    int64_t d_samples_seen = 0;
    bool d_has_ended = false, d_has_warned = false;
    std::atomic<uint64_t> d_burst_count = 0, d_non_ofdm_count = 0;
    std::atomic<uint64_t> d_overflow_count = 0, d_dropped_count = 0;
};

} // namespace

frame_equalizer::sptr frame_equalizer::make(double start_time_s, double bandwidth_hz,
                                            double wide_rate_hz, double wide_offset_hz) {
    return gnuradio::make_block_sptr<frame_equalizer_impl>(start_time_s, bandwidth_hz, wide_rate_hz,
                                                           wide_offset_hz);
}

} // namespace gr::rffi
