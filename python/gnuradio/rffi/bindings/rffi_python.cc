// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/channel_filter.h>
#include <gnuradio/rffi/cut_off.h>
#include <gnuradio/rffi/frame_decoder.h>
#include <gnuradio/rffi/frame_equalizer.h>
#include <gnuradio/rffi/preamble_tap.h>
#include <gnuradio/rffi/radio_pipe.h>
#include <gnuradio/rffi/receiver.h>
#include <gnuradio/rffi/simd.h>
#include <gnuradio/rffi/sync_long.h>
#include <gnuradio/rffi/sync_short.h>
#include <gnuradio/rffi/unread_items.h>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
using namespace pybind11::literals;
using namespace gr::rffi;

namespace {

//! Describes a C++ struct to NumPy, member by member.
template <typename Record>
class record_type {
public:
    //! `format` is a NumPy type or its name.
    template <typename Member, typename Owner, typename Format>
    record_type& add(const char* name, Member Owner::*member, const Format& format) {
        static const Record record{};
        const auto* address = reinterpret_cast<const char*>(&(record.*member));
        const py::object element = py::module_::import("numpy").attr("dtype")(format);
        d_names.append(name);
        d_formats.append(std::is_array_v<Member> ? py::make_tuple(element, std::extent_v<Member>)
                                                 : element);
        d_offsets.append(address - reinterpret_cast<const char*>(&record));
        return *this;
    }

    py::object dtype() const {
        return py::module_::import("numpy").attr("dtype")(
            py::dict("names"_a = d_names, "formats"_a = d_formats, "offsets"_a = d_offsets,
                     "itemsize"_a = sizeof(Record)));
    }

private:
    py::list d_names, d_formats, d_offsets;
};

std::vector<uint64_t> address_values(const std::vector<std::string>& addresses) {
    const auto parse = py::module_::import("rffi.address").attr("parse_address");
    std::vector<uint64_t> values;
    for (const auto& text : addresses)
        values.push_back(
            std::stoull(parse(text).attr("replace")(":", "").cast<std::string>(), nullptr, 16));
    return values;
}

template <typename Block, typename Base = gr::block>
using block_class = py::class_<Block, Base, gr::basic_block, std::shared_ptr<Block>>;

} // namespace

PYBIND11_MODULE(rffi_python, m) {
    py::module_::import("gnuradio.gr");

    m.attr("FRAME_FORMATS") = py::tuple(py::cast(frame_format_names));
    m.attr("FRAME_TYPES") = py::tuple(py::cast(frame_type_names));
    m.attr("FRAME_FLAWS") = py::tuple(py::cast(frame_flaw_names));
    py::list outcomes;
    for (int code = 0; code < frame_outcome_count; ++code)
        outcomes.append(frame_outcome_name(code));
    m.attr("FRAME_OUTCOMES") = py::tuple(outcomes);
    m.attr("SENDER_ROLES") = py::tuple(py::cast(sender_role_names));
    m.attr("SENDER_CLUES") = py::tuple(py::cast(sender_clue_names));
    m.attr("STATION_ACTS") = py::tuple(py::cast(station_act_names));
    m.attr("NETWORK_SECURITY") = py::tuple(py::cast(security::names));
    const py::object network_dtype = record_type<announced_network>()
                                         .add("security", &announced_network::security, "u2")
                                         .add("ssid_bytes", &announced_network::ssid_bytes, "u1")
                                         .add("ssid", &announced_network::ssid, "u1")
                                         .dtype();
    record_type<frame> frame_record;
    for (const auto& field : measurement_fields)
        frame_record.add(field.name, field.member, "f4");
    frame_record.add("access_point_address", &frame::access_point_address, "u8")
        .add("role", &frame::role, "u1")
        .add("acts_on_station", &frame::acts_on_station, "u1")
        .add("network_count", &frame::network_count, "u1")
        .add("has_more_networks", &frame::has_more_networks, "?")
        .add("networks", &frame::networks, network_dtype);
    frame_record.add("width_mhz", &frame::width_mhz, "u2")
        .add("guard_ns", &frame::guard_ns, "u2")
        .add("training_size", &frame::training_size, "u1")
        .add("ldpc", &frame::ldpc, "?")
        .add("stbc", &frame::stbc, "?")
        .add("beamformed", &frame::beamformed, "?")
        .add("dual_carrier", &frame::dual_carrier, "?")
        .add("extended_range", &frame::extended_range, "?");
    m.attr("frame_dtype") = frame_record.add("sample_index", &frame::sample_index, "i8")
                                .add("time_s", &frame::time_s, "f8")
                                .add("frequency_hz", &frame::frequency_hz, "f8")
                                .add("transmitter_address", &frame::transmitter_address, "u8")
                                .add("frame_id", &frame::frame_id, "u8")
                                .add("bandwidth_hz", &frame::bandwidth_hz, "f4")
                                .add("cfo_hz", &frame::cfo_hz, "f4")
                                .add("snr_db", &frame::snr_db, "f4")
                                .add("power_dbfs", &frame::power_dbfs, "f4")
                                .add("rate_mbps", &frame::rate_mbps, "f4")
                                .add("sample_count", &frame::sample_count, "u4")
                                .add("length_bytes", &frame::length_bytes, "u4")
                                .add("fcs", &frame::fcs, "u4")
                                .add("mpdu_index", &frame::mpdu_index, "u2")
                                .add("format", &frame::format, "u1")
                                .add("outcome", &frame::outcome, "u1")
                                .add("frame_type", &frame::frame_type, "u1")
                                .add("flaws", &frame::flaws, "u1")
                                .add("mcs", &frame::mcs, "i1")
                                .add("short_gi", &frame::short_gi, "?")
                                .add("short_preamble", &frame::short_preamble, "?")
                                .add("has_transmitter", &frame::has_transmitter, "?")
                                .add("selected", &frame::selected, "?")
                                .add("clue", &frame::clue, "u1")
                                .add("mpdu_bytes", &frame::mpdu_bytes, "u4")
                                .add("preamble", &frame::preamble, "c8")
                                .add("mpdu", &frame::mpdu, "u1")
                                .dtype();
    m.attr("rftap_dtype") = record_type<rftap_record>()
                                .add("time_s", &rftap_record::time_s, "f8")
                                .add("size_bytes", &rftap_record::size_bytes, "u4")
                                .add("packet", &rftap_record::packet, "u1")
                                .dtype();

    block_class<channel_filter>(m, "channel_filter", "Made by `tuner`.")
        .def(py::init(&channel_filter::make));

    py::class_<radio_pipe::time_spent>(m, "time_spent")
        .def_readonly("heard_s", &radio_pipe::time_spent::heard_s)
        .def_readonly("retuning_s", &radio_pipe::time_spent::retuning_s)
        .def_readonly("lost_s", &radio_pipe::time_spent::lost_s)
        .def_readonly("overflows", &radio_pipe::time_spent::overflows);
    block_class<radio_pipe>(m, "radio_pipe", "The samples from a driver's process.")
        .def(py::init(&radio_pipe::make))
        .def("spent", &radio_pipe::spent);

    m.def("limit_simd", &limit_simd, "name"_a = "",
          "Use no instruction set better than the named one; returns the one in use.");

    m.def(
        "unread_items",
        [](gr::block& sink) {
            // The receiver's blocks stop in threads of their own, and this waits for them.
            const auto items = (py::gil_scoped_release(), unread_items(sink));
            return py::bytes(items.data(), items.size());
        },
        "For a sink's `stop`: the bytes of the items that stopping would drop.");

    m.def("was_cut_off", &was_cut_off, "Whether a block's thread ended before its stream did.");

    block_class<sync_short>(m, "sync_short", "Finds short training fields and their coarse CFO.")
        .def(py::init(&sync_short::make))
        .def("counters", &sync_short::counters);

    block_class<sync_long>(m, "sync_long", "Confirms and times each burst.")
        .def(py::init(&sync_long::make))
        .def("counters", &sync_long::counters);

    block_class<frame_equalizer>(m, "frame_equalizer", "Takes each burst to its bytes.")
        .def(py::init(&frame_equalizer::make), "start_time_s"_a = 0.0,
             "bandwidth_hz"_a = sample_rate_hz, "wide_rate_hz"_a = 0.0, "wide_offset_hz"_a = 0.0)
        .def("counters", &frame_equalizer::counters);

    block_class<frame_decoder>(m, "frame_decoder", "Turns bursts into `frame_dtype` items.")
        .def(py::init(&frame_decoder::make))
        .def("counters", &frame_decoder::counters);

    block_class<preamble_tap>(m, "preamble_tap", "Selects dataset frames; makes RFtap records.")
        .def(py::init([](const std::vector<std::string>& addresses, double center_frequency_hz) {
                 return preamble_tap::make(address_values(addresses), center_frequency_hz);
             }),
             "addresses"_a = py::tuple(), "center_frequency_hz"_a = 0.0);

    block_class<receiver, gr::hier_block2>(m, "receiver", "The whole 802.11 receiver.")
        .def(py::init([](const std::vector<std::string>& addresses, double center_frequency_hz,
                         double start_time_s, double bandwidth_hz, double wide_rate_hz,
                         double wide_offset_hz) {
                 return receiver::make(address_values(addresses), center_frequency_hz, start_time_s,
                                       bandwidth_hz, wide_rate_hz, wide_offset_hz);
             }),
             "addresses"_a = py::tuple(), "center_frequency_hz"_a = 0.0, "start_time_s"_a = 0.0,
             "bandwidth_hz"_a = sample_rate_hz, "wide_rate_hz"_a = 0.0, "wide_offset_hz"_a = 0.0)
        .def("counters", &receiver::counters);
}
