// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/rffi/radio_pipe.h>

#include "stream_end.h"

#include <cmath>
#include <fcntl.h>
#include <mutex>
#include <system_error>
#include <unistd.h>

namespace gr::rffi {
namespace {

//! Reads `size` bytes, or fewer if the writer ends first.
size_t read_up_to(int descriptor, void* buffer, size_t size) {
    size_t filled = 0;
    while (filled < size) {
        const ssize_t count = read(descriptor, static_cast<char*>(buffer) + filled, size - filled);
        if (count > 0)
            filled += count;
        else if (count == 0 || errno != EINTR)
            break;
    }
    return filled;
}

class radio_pipe_impl : public radio_pipe, public watched_block {
public:
    radio_pipe_impl(int descriptor, double rate_hz)
        : gr::block("radio_pipe", gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(1, 1, sizeof(gr_complex))),
          d_descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), d_rate_hz(rate_hz) {
        if (d_descriptor < 0)
            throw std::system_error(errno, std::generic_category(), "radio_pipe");
    }

    ~radio_pipe_impl() override { close(d_descriptor); }

    time_spent spent() const override {
        const std::lock_guard lock(d_mutex);
        return d_spent;
    }

    int general_work(int room, gr_vector_int&, gr_vector_const_void_star&,
                     gr_vector_void_star& outputs) override {
        while (!d_samples_left) {
            piece_header next;
            if (read_up_to(d_descriptor, &next, sizeof next) < sizeof next)
                return WORK_DONE;
            begin(next);
        }
        const size_t wanted = std::min<uint64_t>(room, d_samples_left) * sizeof(gr_complex);
        const int count = read_up_to(d_descriptor, outputs[0], wanted) / sizeof(gr_complex);
        d_samples_left -= count;
        return count ? count : WORK_DONE;
    }

private:
    void begin(const piece_header& next) {
        const double jump_s = next.time_s - (d_piece.time_s + d_piece.sample_count / d_rate_hz);
        const bool is_first = !d_piece.frequency_hz;
        const bool is_retuned = next.frequency_hz != d_piece.frequency_hz;
        const bool jumps = std::abs(jump_s) * d_rate_hz > 0.5;
        if (is_retuned || jumps)
            tag(next);
        d_piece = next;
        d_samples_left = next.sample_count;

        const std::lock_guard lock(d_mutex);
        d_spent.heard_s[next.frequency_hz] += next.sample_count / d_rate_hz;
        if (jumps && !is_first) {
            (is_retuned ? d_spent.retuning_s : d_spent.lost_s) += std::max(jump_s, 0.0);
            d_spent.overflows += !is_retuned;
        }
    }

    void tag(const piece_header& piece) {
        const double whole_s = std::floor(piece.time_s);
        const auto time = pmt::make_tuple(pmt::from_uint64(piece.epoch_s + std::llround(whole_s)),
                                          pmt::from_double(piece.time_s - whole_s));
        add_item_tag(0, nitems_written(0), pmt::mp("rx_time"), time);
        add_item_tag(0, nitems_written(0), pmt::mp("rx_freq"),
                     pmt::from_double(piece.frequency_hz));
    }

    const int d_descriptor;
    const double d_rate_hz;
    piece_header d_piece{};
    uint64_t d_samples_left = 0;
    mutable std::mutex d_mutex;
    time_spent d_spent;
};

} // namespace

radio_pipe::sptr radio_pipe::make(int descriptor, double rate_hz) {
    return gnuradio::make_block_sptr<radio_pipe_impl>(descriptor, rate_hz);
}

} // namespace gr::rffi
