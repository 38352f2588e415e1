// SPDX-License-Identifier: GPL-3.0-or-later
// Runs a cf32 file through lib/phy alone, and through the blocks, and prints a line for each way:
// the good MPDUs in hexadecimal. The scheduler's ring buffers would hide an overrun, so the first
// way gives every stage a heap copy of just the samples that it has asked to keep and a few more.
// A file beside it whose name adds ".wide" holds the 80 MHz of which the first is the lowest 20.
// With "--psdus" before the files, only the first way is taken, and it prints whole PSDUs.
#include "phy/framer.h"
#include "phy/mpdu_reader.h"
#include "phy/ofdm/long_training.h"
#include "phy/ofdm/short_training.h"
#include "phy/rftap.h"

#include <gnuradio/blocks/message_debug.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/rffi/receiver.h>
#include <gnuradio/top_block.h>

#include <filesystem>
#include <fstream>
#include <random>

using namespace gr::rffi;

namespace {

using samples = std::vector<gr_complex>;
using detections = std::vector<phy::detection>;

constexpr int wide_multiple = 4;
constexpr double wide_offset_hz = 30e6;
bool prints_psdus = false;

//! Shows a stage the input a little at a time, until it has had all of it.
template <typename Stage>
void in_pieces(const samples& all, Stage take_piece) {
    std::minstd_rand random;
    const int64_t size = all.size();
    int64_t begin = 0, end = 0;
    do {
        end = std::min<int64_t>(size, end + random() % (random() % 8 ? 300 : 30000));
        const samples copy(all.begin() + begin, all.begin() + end);
        begin = std::clamp(take_piece({copy.data(), begin, end}), begin, end);
    } while (end < size);
}

phy::stage_input input_of(const detections& found) {
    return {{}, found.data(), found.data() + found.size()};
}

void print(const uint8_t* mpdu, size_t size) {
    for (size_t i = 0; i < size; ++i)
        std::printf("%02x", mpdu[i]);
    std::printf(" ");
}

void print_frames(const phy::received_burst& burst) {
    if (prints_psdus)
        return print(burst.psdu, burst.psdu_bytes);
    const auto* bytes = reinterpret_cast<const char*>(&burst);
    const std::vector<char> copy(bytes, bytes + burst.size_bytes());
    const auto item = std::make_unique<frame>();
    const auto record = std::make_unique<rftap_record>();
    phy::mpdu_reader reader;
    reader.begin(*reinterpret_cast<const phy::received_burst*>(copy.data()));
    while (reader.has_next()) {
        reader.write_next(*item);
        phy::write_rftap(*item, *record);
        if (item->outcome == frame_outcome::decoded)
            print(item->mpdu, item->mpdu_bytes);
    }
}

void decode_without_blocks(const samples& all, const samples& wide) {
    detections rough, exact;
    const auto searcher = std::make_unique<phy::short_training_detector>();
    in_pieces(all, [&](const phy::sample_view& piece) {
        while (const auto found = searcher->next(piece, piece.end == int64_t(all.size())))
            rough.push_back(*found);
        return searcher->position();
    });

    phy::long_training_detector confirmer;
    phy::stage_input input = input_of(rough);
    in_pieces(all, [&](const phy::sample_view& piece) {
        input.samples = piece;
        while (const auto found = confirmer.next(input))
            exact.push_back(*found);
        return confirmer.first_needed();
    });

    phy::timeline times(0, sample_rate_hz);
    times.stamp_frequency(0, 2437e6);
    const auto framer = std::make_unique<phy::framer>(times);
    const auto burst = std::make_unique<phy::received_burst>();
    input = input_of(exact);
    in_pieces(all, [&](const phy::sample_view& piece) {
        input.samples = piece;
        const int multiple = wide.empty() ? 0 : wide_multiple;
        const samples copy(wide.begin() + piece.begin * multiple,
                           wide.begin() + piece.end * multiple);
        input.wide = {
            {copy.data(), piece.begin * multiple, piece.end * multiple}, multiple, wide_offset_hz};
        while (framer->next(input, *burst))
            print_frames(*burst);
        return framer->release(input);
    });
}

void decode_with_blocks(const samples& all, const samples& wide) {
    const auto graph = gr::make_top_block("sanitized_receiver");
    const auto blocks =
        receiver::make({}, 0, 0, sample_rate_hz, wide.empty() ? 0 : wide_multiple * sample_rate_hz,
                       wide_offset_hz);
    if (!wide.empty())
        graph->connect(gr::blocks::vector_source_c::make(wide), 0, blocks, 1);
    const auto pdus = gr::blocks::message_debug::make();
    graph->connect(gr::blocks::vector_source_c::make(all), 0, blocks, 0);
    graph->connect(blocks, 0, gr::blocks::null_sink::make(sizeof(frame)), 0);
    graph->connect(blocks, 1, gr::blocks::null_sink::make(sizeof(rftap_record)), 0);
    graph->msg_connect(blocks, "pdus", pdus, "store");
    graph->run(5000);
    for (int i = 0; i < int(pdus->num_messages()); ++i) {
        const auto mpdu = pmt::u8vector_elements(pmt::cdr(pdus->get_message(i)));
        print(mpdu.data(), mpdu.size());
    }
}

samples read(const std::string& path) {
    samples all(
        std::filesystem::exists(path) ? std::filesystem::file_size(path) / sizeof(gr_complex) : 0);
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(all.data()), all.size() * sizeof(gr_complex));
    return all;
}

} // namespace

int main(int argc, char** argv) {
    prints_psdus = argc > 1 && argv[1] == std::string("--psdus");
    for (int i = 1 + prints_psdus; i < argc; ++i) {
        const samples all = read(argv[i]), wide = read(argv[i] + std::string(".wide"));
        decode_without_blocks(all, wide);
        std::printf("\n");
        if (!prints_psdus) {
            decode_with_blocks(all, wide);
            std::printf("\n");
        }
    }
}
