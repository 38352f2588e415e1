// SPDX-License-Identifier: GPL-3.0-or-later
// Runs a cf32 file through the blocks, and through lib/phy alone, and prints how many bursts each
// decoded. The scheduler's ring buffers would hide an overrun, so the second way gives every call
// a heap copy of just the memory that it may touch.
#include "phy/decoder.h"
#include "phy/equalizer.h"
#include "phy/long_training.h"
#include "phy/rftap.h"
#include "phy/short_training.h"

#include <gnuradio/blocks/message_debug.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/rffi/receiver.h>
#include <gnuradio/top_block.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>

using namespace gr::rffi;

namespace {

using samples = std::vector<gr_complex>;

struct fenced_copy {
    samples copy;
    phy::sample_view view;

    fenced_copy(const samples& all, int64_t first, int64_t last)
        : view(phy::sample_view{all.data(), 0, int64_t(all.size())}.slice(first, last)) {
        copy.assign(view.data, view.at(view.end));
        view.data = copy.data();
    }
};

std::vector<phy::detection> find_preambles(const samples& all) {
    using searcher = phy::short_training_detector;
    using confirmer = phy::long_training_detector;
    const auto short_detector = std::make_unique<searcher>();
    confirmer long_detector;
    std::vector<phy::detection> preambles;
    for (bool has_ended = false; !has_ended;) {
        const int64_t first = short_detector->position();
        const fenced_copy part(all, first, first + phy::max_periods * phy::period_samples);
        std::vector<phy::detection> found(searcher::max_detections);
        has_ended = part.copy.size() < searcher::step_samples;
        const auto take = has_ended ? &searcher::finish : &searcher::search;
        found.resize(std::invoke(take, short_detector, part.view, found.data()) - found.data());
        for (const auto& rough : found) {
            if (rough.found != phy::detection::training)
                continue;
            const fenced_copy around(all, rough.sample_index - confirmer::max_correction,
                                     rough.sample_index + confirmer::lookahead);
            const auto exact = long_detector.confirm(around.view, rough);
            if (exact && exact->sample_index + preamble_offset >= 0)
                preambles.push_back(*exact);
        }
    }
    return preambles;
}

// Unlike the block, this lets no burst interrupt another, so false headers are read to their end.
int decode_without_blocks(const samples& all) {
    const auto equalizer = std::make_unique<phy::equalizer>();
    phy::decoder decoder;
    std::vector<char> room(phy::max_soft_burst_bytes);
    const auto item = std::make_unique<frame>();
    const auto record = std::make_unique<rftap_record>();
    int decoded = 0;
    for (const auto& preamble : find_preambles(all)) {
        const int64_t start = preamble.sample_index, input_end = all.size();
        const int64_t end =
            equalizer->begin(fenced_copy(all, start, start + phy::header_samples).view, preamble);
        auto& burst = *new (room.data()) phy::soft_burst{};
        equalizer->finish(fenced_copy(all, start, end + phy::equalizer::overrun_samples).view,
                          {frame_outcome::truncated, input_end, input_end}, burst);
        const std::vector<char> sent(room.begin(), room.begin() + burst.size_bytes());
        decoded += decoder.decode(*reinterpret_cast<const phy::soft_burst*>(sent.data())) ==
                   frame_outcome::decoded;
        while (decoder.has_next()) {
            decoder.write_next(*item);
            phy::write_rftap(*item, 2437e6, *record);
        }
    }
    return decoded;
}

int decode_with_blocks(const samples& all) {
    const auto graph = gr::make_top_block("sanitized_receiver");
    const auto blocks = receiver::make();
    graph->connect(gr::blocks::vector_source_c::make(all), 0, blocks, 0);
    graph->connect(blocks, 0, gr::blocks::null_sink::make(sizeof(frame)), 0);
    graph->connect(blocks, 1, gr::blocks::null_sink::make(sizeof(rftap_record)), 0);
    graph->msg_connect(blocks, "pdus", gr::blocks::message_debug::make(), "store");
    graph->run(5000);
    return blocks->counters()["decoded"];
}

} // namespace

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        samples all(std::filesystem::file_size(argv[i]) / sizeof(gr_complex));
        std::ifstream(argv[i], std::ios::binary)
            .read(reinterpret_cast<char*>(all.data()), all.size() * sizeof(gr_complex));
        std::cout << decode_without_blocks(all) << ' ' << decode_with_blocks(all) << '\n';
    }
}
