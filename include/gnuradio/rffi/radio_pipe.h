// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/api.h>

#include <map>

namespace gr::rffi {

/*!
 * Puts out the samples that a radio's driver, in a process of its own, writes to a pipe. The stream
 * ends when the writer does, however that comes about, and stopping the flowgraph waits for that.
 *
 * `rx_time` and `rx_freq` tags mark each piece that does not simply follow the one before.
 */
class RFFI_API radio_pipe : virtual public gr::block {
public:
    using sptr = std::shared_ptr<radio_pipe>;

    //! Stands before each piece's samples, which are complex floats.
    struct piece_header {
        uint64_t sample_count;
        uint64_t epoch_s; //!< A Unix time, the same for all pieces.
        double time_s;    //!< Of the first sample, from the epoch.
        double frequency_hz;
    };

    struct time_spent {
        std::map<double, double> heard_s; //!< By frequency.
        double retuning_s = 0;
        double lost_s = 0; //!< In overflows.
        uint64_t overflows = 0;
    };

    //! Reads from a duplicate of `descriptor`.
    static sptr make(int descriptor, double rate_hz);

    //! What became of the time since the first sample.
    virtual time_spent spent() const = 0;
};

} // namespace gr::rffi
