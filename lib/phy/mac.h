// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "received_burst.h"

#include <optional>
#include <string_view>
#include <vector>

namespace gr::rffi::phy {

//! The bytes of one MPDU, its FCS included: at least `min_mpdu_bytes`.
struct mpdu_view {
    const uint8_t* bytes;
    int size;

    //! The FCS as sent (9.2.4.8).
    uint32_t fcs() const;
    bool fcs_is_good() const;
    //! Index into `frame_type_names`.
    uint8_t frame_type() const;
    bool is(std::string_view type) const { return frame_type_names[frame_type()] == type; }
    //! A BlockAck, but not the Multi-STA kind, which answers several stations' bursts (9.3.1.8.7).
    bool is_block_ack_to_one() const;
    //! Address 1.
    uint64_t receiver_address() const;
    //! Address 2, in the kinds of frame where it names the transmitter (9.3).
    std::optional<uint64_t> transmitter_address() const;
    //! Whether its header, which may be corrupt, fits a beacon, a probe response, a
    //! deauthentication or a disassociation.
    bool seems_to_manage_network() const;
};

constexpr int min_mpdu_bytes = 14;
//! Of an address that is no single station's.
constexpr uint64_t group_bit = uint64_t{1} << 40;

//! Lists a burst's MPDUs. In an A-MPDU (9.7.1), finds the next delimiter after a corrupt one.
void split_mpdus(const received_burst& burst, std::vector<mpdu_view>& mpdus);

//! Whether the burst has a good MPDU, and that or the burst's `clue` tells its transmitter.
//! `mpdus` is only room to work in.
bool is_labelled(const received_burst& burst, std::vector<mpdu_view>& mpdus);

} // namespace gr::rffi::phy
