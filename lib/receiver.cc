// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/receiver.h>

#include "stream_end.h"
#include "streams.h"

#include <gnuradio/rffi/frame_decoder.h>
#include <gnuradio/rffi/frame_equalizer.h>
#include <gnuradio/rffi/preamble_tap.h>
#include <gnuradio/rffi/sync_long.h>
#include <gnuradio/rffi/sync_short.h>

namespace gr::rffi {
namespace {

class receiver_impl : public receiver, public knows_its_end {
public:
    receiver_impl(const std::vector<uint64_t>& addresses, double center_frequency_hz,
                  double start_time_s, double bandwidth_hz, double wide_rate_hz,
                  double wide_offset_hz)
        : gr::hier_block2("receiver",
                          ports(std::vector<int>(wide_rate_hz ? 2 : 1, sizeof(gr_complex))),
                          ports({sizeof(frame), sizeof(rftap_record)})),
          d_equalizer(
              frame_equalizer::make(start_time_s, bandwidth_hz, wide_rate_hz, wide_offset_hz)),
          d_tap(preamble_tap::make(addresses, center_frequency_hz)) {
        connect(self(), 0, d_sync_short, 0);
        connect(self(), 0, d_sync_long, 0);
        connect(self(), 0, d_equalizer, 0);
        connect(d_sync_short, 0, d_sync_long, 1);
        connect(d_sync_long, 0, d_equalizer, 1);
        if (wide_rate_hz)
            connect(self(), 1, d_equalizer, 2);
        connect(d_equalizer, 0, d_decoder, 0);
        connect(d_decoder, 0, d_tap, 0);
        connect(d_tap, 0, self(), 0);
        connect(d_tap, 1, self(), 1);
        message_port_register_hier_out(pmt::mp("pdus"));
        // A message edge keeps its ends alive: with self(), no receiver would ever be freed.
        msg_connect(d_tap, "pdus", basic_block_sptr(basic_block_sptr(), this), "pdus");
    }

    counter_map counters() const override {
        // Last block first, so that a later stage never seems to be ahead of an earlier one.
        counter_map all = d_decoder->counters();
        all.merge(d_equalizer->counters());
        all.merge(d_sync_long->counters());
        all.merge(d_sync_short->counters());
        return all;
    }

    bool is_cut_off() const override {
        return was_cut_off(*d_sync_short) || was_cut_off(*d_sync_long) ||
               was_cut_off(*d_equalizer) || was_cut_off(*d_decoder) || was_cut_off(*d_tap);
    }

private:
    const sync_short::sptr d_sync_short = sync_short::make();
    const sync_long::sptr d_sync_long = sync_long::make();
    const frame_equalizer::sptr d_equalizer;
    const frame_decoder::sptr d_decoder = frame_decoder::make();
    const preamble_tap::sptr d_tap;
};

} // namespace

receiver::sptr receiver::make(const std::vector<uint64_t>& addresses, double center_frequency_hz,
                              double start_time_s, double bandwidth_hz, double wide_rate_hz,
                              double wide_offset_hz) {
    return gnuradio::make_block_sptr<receiver_impl>(addresses, center_frequency_hz, start_time_s,
                                                    bandwidth_hz, wide_rate_hz, wide_offset_hz);
}

} // namespace gr::rffi
