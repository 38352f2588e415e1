// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/channel_filter.h>

#include "downconverter.h"
#include "stream_end.h"
#include "tag_number.h"

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

class channel_filter_impl : public channel_filter, public watched_block {
public:
    channel_filter_impl(const std::vector<stage>& stages, double input_rate_hz,
                        double center_frequency_hz, double frequency_hz, double widest_offset_hz,
                        bool swap_iq)
        : gr::block("tuner", gr::io_signature::make(1, 1, sizeof(gr_complex)),
                    gr::io_signature::make(1, 1, sizeof(gr_complex))),
          d_converter(stages, swap_iq), d_input_rate_hz(input_rate_hz),
          d_frequency_hz(frequency_hz), d_widest_offset_hz(widest_offset_hz),
          d_center_hz(center_frequency_hz ? center_frequency_hz : frequency_hz) {
        set_relative_rate(d_converter.up(), d_converter.down());
        set_tag_propagation_policy(TPP_DONT);
    }

    void forecast(int output_count, gr_vector_int& needed) override {
        needed[0] = d_converter.inputs_for(output_count);
    }

    int general_work(int output_count, gr_vector_int& input_counts,
                     gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) override {
        const auto* in = static_cast<const gr_complex*>(inputs[0]);
        auto* out = static_cast<gr_complex*>(outputs[0]);
        const int count = std::min(input_counts[0], d_converter.inputs_for(output_count));
        int consumed = 0, produced = 0;
        const auto convert_up_to = [&](int end) {
            if (end > consumed && !d_is_tuned)
                tune(produced + d_converter.outputs_pending());
            produced += d_converter.convert(in + consumed, end - consumed, out + produced);
            consumed = end;
        };

        std::vector<tag_t> tags;
        get_tags_in_window(tags, 0, 0, count);
        std::stable_sort(tags.begin(), tags.end(), tag_t::offset_compare);
        for (const tag_t& tag : tags) {
            convert_up_to(tag.offset - nitems_read(0));
            const auto center_hz =
                pmt::eq(tag.key, d_frequency_key) ? tag_number(tag.value) : std::nullopt;
            if (!center_hz) { // The receiver warns of a malformed one.
                const int position = produced + d_converter.outputs_pending();
                add_item_tag(0, nitems_written(0) + position, tag.key, tag.value, tag.srcid);
            } else if (*center_hz) {
                d_center_hz = *center_hz;
                d_is_tuned = false;
            }
        }
        convert_up_to(count);
        consume_each(count);
        return produced;
    }

private:
    void tune(int output_position) {
        const double channel_hz = d_frequency_hz ? d_frequency_hz : d_center_hz;
        const double offset_hz = channel_hz - d_center_hz;
        if (std::abs(offset_hz) <= d_widest_offset_hz)
            d_converter.tune(offset_hz / d_input_rate_hz);
        else
            d_converter.tune(0, 0);
        if (channel_hz)
            add_item_tag(0, nitems_written(0) + output_position, d_frequency_key,
                         pmt::from_double(channel_hz));
        d_is_tuned = true;
    }

    const pmt::pmt_t d_frequency_key = pmt::intern("rx_freq");
    downconverter d_converter;
    const double d_input_rate_hz, d_frequency_hz, d_widest_offset_hz;
    double d_center_hz;
    bool d_is_tuned = false;
};

} // namespace

channel_filter::sptr channel_filter::make(const std::vector<stage>& stages, double input_rate_hz,
                                          double center_frequency_hz, double frequency_hz,
                                          double widest_offset_hz, bool swap_iq) {
    return gnuradio::make_block_sptr<channel_filter_impl>(
        stages, input_rate_hz, center_frequency_hz, frequency_hz, widest_offset_hz, swap_iq);
}

} // namespace gr::rffi
