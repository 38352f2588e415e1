// SPDX-License-Identifier: GPL-3.0-or-later
// Prints how many frames of a cf32 recording decode.
#include <gnuradio/blocks/file_source.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/rffi/frame.h>
#include <gnuradio/rffi/receiver.h>
#include <gnuradio/top_block.h>

#include <iostream>

int main(int argc, char** argv) {
    if (argc != 2)
        return 2;
    const auto graph = gr::make_top_block("count_frames");
    const auto receiver = gr::rffi::receiver::make();
    graph->connect(gr::blocks::file_source::make(sizeof(gr_complex), argv[1]), 0, receiver, 0);
    graph->connect(receiver, 0, gr::blocks::null_sink::make(sizeof(gr::rffi::frame)), 0);
    graph->run();
    std::cout << receiver->counters().at("decoded") << '\n';
}
