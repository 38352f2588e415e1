// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "mac.h"

#include <memory>

namespace gr::rffi::phy {

/*!
 * Finds the senders of bursts that name none. Only the two stations of an exchange may send a SIFS
 * after one of its frames (10.3.2.3.3), so a burst gets `sender_clue::exchange` if it is
 *
 * - an ACK or a CTS, to the sender of the frame before: it is from that frame's receiver;
 * - of a format that is not decoded, before an ACK or a BlockAck: it is from their receiver;
 * - of such a format, after an RTS and its CTS: it is from the sender of the RTS.
 *
 * A CTS alone says nothing, since it may be a station's to itself or the answer to an unheard RTS.
 * The bursts of one input must come in order, and leave in that order.
 */
class exchange_follower {
public:
    //! Whether an ACK or a CTS that begins this long after the last burst might be attributed.
    bool awaits_answer(int64_t gap_samples) const;

    //! Takes a finished burst, and puts the next to leave in its place. False if there is none yet.
    bool pass(received_burst& burst);

    //! Writes the burst that was held back, if no answer to it can come after this much silence.
    bool release(int64_t gap_samples, received_burst& out);

private:
    //! What a burst means for its neighbours.
    struct turn {
        enum { other, undecoded, request, rts, cts, ack, block_ack } kind = other;
        //! Several stations may answer it at once, for all that is known.
        bool may_trigger = false;
        uint64_t receiver = 0;
        std::optional<uint64_t> sender;
        int64_t end = 0;
        double end_s = 0, frequency_hz = 0;
        int sifs_samples = 0;

        bool asks() const { return kind == request || kind == rts || kind == block_ack; }
    };

    turn read_turn(const received_burst& burst);
    //! By how many samples a burst misses the SIFS after the last. Nothing if the input jumps.
    std::optional<int64_t> lateness(const frame_facts& facts) const;
    std::optional<uint64_t> sender_by_last(const turn& next, int64_t late_samples) const;
    void judge_last(const turn& next, int64_t late_samples);
    //! Of stations that collide, the one that is answered need not be the loudest here. So a
    //! burst must not be much louder than its sender's last frame, if that is remembered.
    bool may_be_from(uint64_t address, const frame_facts& facts) const;

    struct level {
        uint64_t address = group_bit;
        float power_dbfs = 0;
    };

    turn d_last;
    std::array<level, 251> d_levels; //!< By the address's remainder, so that a flood costs nothing.
    //! The last burst, if it waits for its answer, or for the burst before it to leave.
    const std::unique_ptr<received_burst> d_held = std::make_unique<received_burst>();
    bool d_is_holding = false;
    bool d_held_is_open = false; //!< Its answer may yet say whose it is.
    std::vector<mpdu_view> d_mpdus;
};

} // namespace gr::rffi::phy
