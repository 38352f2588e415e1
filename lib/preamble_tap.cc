// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/preamble_tap.h>

#include "phy/rftap.h"
#include "stream_end.h"
#include "streams.h"

#include <cstring>
#include <unordered_set>

namespace gr::rffi {
namespace {

pmt::pmt_t as_pdu(const frame& f) {
    pmt::pmt_t facts = pmt::make_dict();
    const auto add = [&](const char* key, const pmt::pmt_t& value) {
        facts = pmt::dict_add(facts, pmt::mp(key), value);
    };
    add("sample_index", pmt::from_long(f.sample_index));
    add("time_s", pmt::from_double(f.time_s));
    add("format", pmt::mp(frame_format_names[static_cast<size_t>(f.format)]));
    add("frequency_hz", pmt::from_double(f.frequency_hz));
    add("bandwidth_hz", pmt::from_double(f.bandwidth_hz));
    add("frame_type", pmt::mp(frame_type_names[f.frame_type]));
    add("flaws", pmt::from_long(f.flaws));
    add("rate_mbps", pmt::from_double(f.rate_mbps));
    add("cfo_hz", pmt::from_double(f.cfo_hz));
    add("snr_db", pmt::from_double(f.snr_db));
    add("power_dbfs", pmt::from_double(f.power_dbfs));
    for (const auto& field : measurement_fields)
        add(field.name, pmt::from_double(f.*field.member));
    if (f.has_transmitter)
        add("transmitter_address", pmt::from_uint64(f.transmitter_address));
    add("preamble", pmt::init_c32vector(preamble_samples, f.preamble));
    return pmt::cons(facts, pmt::init_u8vector(f.mpdu_bytes, f.mpdu));
}

class preamble_tap_impl : public preamble_tap, public watched_block, public leaves_items {
public:
    preamble_tap_impl(const std::vector<uint64_t>& addresses, double center_frequency_hz)
        : gr::block("preamble_tap", ports({sizeof(frame)}),
                    io_signature::makev(0, 2, {sizeof(frame), sizeof(rftap_record)})),
          d_addresses(addresses.begin(), addresses.end()),
          d_center_frequency_hz(center_frequency_hz) {
        d_min_output_buffer = {buffered_frames, buffered_frames};
        set_tag_propagation_policy(TPP_DONT);
        message_port_register_out(d_pdu_port);
    }

    bool start() override {
        expect_to_leave();
        return true;
    }

    bool stop() override {
        watched_block::stop();
        std::vector<char> frames = unread_items(*this), records(frames.size());
        static_assert(sizeof(rftap_record) == sizeof(frame));
        const int count = frames.size() / sizeof(frame);
        records.resize(sizeof(rftap_record) *
                       tap(frames.data(), count, frames.data(), records.data()));
        leave({frames, records});
        return true;
    }

    void forecast(int, gr_vector_int& required) override { required[0] = 1; }

    int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) override {
        const auto output = [&](size_t port) {
            return port < outputs.size() ? outputs[port] : nullptr;
        };
        const int count = std::min(room, available[0]);
        const int record_count = tap(inputs[0], count, output(0), output(1));
        consume(0, count);
        if (!output(1))
            return count;
        produce(0, count);
        produce(1, record_count);
        return WORK_CALLED_PRODUCE;
    }

private:
    //! Either output may be null, and `frames` may be `input`. Returns the count of records.
    int tap(const void* input, int count, void* frames, void* records) {
        const bool wants_pdus = !pmt::is_null(message_subscribers(d_pdu_port));
        int record_count = 0;
        for (int i = 0; i < count; ++i) {
            const frame& in = static_cast<const frame*>(input)[i];
            frame& out = frames ? static_cast<frame*>(frames)[i] : d_unseen_frame;
            const bool passes = lets_through(in);
            pass_on(in, passes, out);
            if (passes && records)
                phy::write_rftap(out, static_cast<rftap_record*>(records)[record_count++]);
            if (passes && wants_pdus)
                message_port_pub(d_pdu_port, as_pdu(out));
        }
        return record_count;
    }

    bool is_wanted(uint64_t address) const {
        return d_addresses.empty() || d_addresses.count(address);
    }

    bool lets_through(const frame& f) const {
        return f.outcome == frame_outcome::decoded &&
               (f.has_transmitter ? is_wanted(f.transmitter_address) : d_addresses.empty());
    }

    void pass_on(const frame& in, bool passes, frame& out) {
        static_cast<frame_facts&>(out) = in;
        std::memmove(out.mpdu, in.mpdu, in.mpdu_bytes);
        if (in.frequency_hz == 0)
            out.frequency_hz = d_center_frequency_hz;
        if (in.mpdu_index == 0)
            d_burst_is_taken = false;
        out.selected = passes && in.has_transmitter && !d_burst_is_taken;
        d_burst_is_taken |= out.selected;
        if (!is_wanted(in.transmitter_address))
            out.clue = sender_clue::none;
    }

    const pmt::pmt_t d_pdu_port = pmt::mp("pdus");
    const std::unordered_set<uint64_t> d_addresses;
    const double d_center_frequency_hz;
    frame d_unseen_frame;
    bool d_burst_is_taken = false;
};

} // namespace

preamble_tap::sptr preamble_tap::make(const std::vector<uint64_t>& addresses,
                                      double center_frequency_hz) {
    return gnuradio::make_block_sptr<preamble_tap_impl>(addresses, center_frequency_hz);
}

} // namespace gr::rffi
