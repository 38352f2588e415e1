// SPDX-License-Identifier: GPL-3.0-or-later
#include "mac.h"

#include "crc.h"

#include <zlib.h>

#include <algorithm>

namespace gr::rffi::phy {
namespace {

constexpr int fcs_bytes = 4;

uint64_t address_at(const uint8_t* octets) {
    uint64_t address = 0;
    for (int i = 0; i < 6; ++i)
        address = address << 8 | octets[i];
    return address;
}

} // namespace

uint32_t mpdu_view::fcs() const {
    uint32_t value = 0;
    for (int i = 1; i <= fcs_bytes; ++i)
        value = value << 8 | bytes[size - i];
    return value;
}

bool mpdu_view::fcs_is_good() const {
    return crc32(0, bytes, size - fcs_bytes) == fcs();
}

uint8_t mpdu_view::frame_type() const {
    const unsigned index = 1 + 16 * (bytes[0] >> 2 & 3) + (bytes[0] >> 4);
    return (bytes[0] & 3) == 0 && index < frame_type_names.size() ? index : 0;
}

bool mpdu_view::is_block_ack_to_one() const {
    constexpr int control_at = 16, multi_sta = 11;
    return is("block_ack") && size > control_at && (bytes[control_at] >> 1 & 15) != multi_sta;
}

uint64_t mpdu_view::receiver_address() const {
    return address_at(bytes + 4);
}

std::optional<uint64_t> mpdu_view::transmitter_address() const {
    enum { management, control, data };
    enum control_subtype {
        trigger = 2,
        report_poll = 4,
        ndp_announcement,
        block_ack_request = 8,
        block_ack,
        ps_poll,
        rts
    };
    constexpr unsigned control_with_transmitter = 1 << trigger | 1 << report_poll |
                                                  1 << ndp_announcement | 1 << block_ack_request |
                                                  1 << block_ack | 1 << ps_poll | 1 << rts;
    constexpr int address_first = 10, address_end = 16;

    const int version = bytes[0] & 3, type = bytes[0] >> 2 & 3, subtype = bytes[0] >> 4;
    const bool has_one = type == management || type == data ||
                         (type == control && control_with_transmitter >> subtype & 1);
    if (version != 0 || !has_one || size < address_end + fcs_bytes)
        return {};
    const uint64_t address = address_at(bytes + address_first);
    // In a control frame the group bit signals bandwidth (9.3.1.2).
    return type == control ? address & ~group_bit : address;
}

bool mpdu_view::seems_to_manage_network() const {
    constexpr int header_bytes = 24;
    // One wrong bit makes a beacon of QoS data, but that goes to or from the distribution system.
    constexpr uint8_t to_or_from_ds = 0x03;
    return (is("beacon") || is("probe_response") || is("deauthentication") ||
            is("disassociation")) &&
           size > header_bytes + fcs_bytes && !(bytes[1] & to_or_from_ds) &&
           !(*transmitter_address() & group_bit);
}

void split_mpdus(const received_burst& burst, std::vector<mpdu_view>& mpdus) {
    const uint8_t* psdu = burst.psdu;
    const int size = burst.psdu_bytes;
    mpdus.clear();
    if (!burst.aggregated) {
        if (size >= min_mpdu_bytes && size <= max_mpdu_bytes)
            mpdus.push_back({psdu, size});
        return;
    }
    constexpr int delimiter_bytes = 4;
    for (int next = 0; next + delimiter_bytes <= size;) {
        const uint8_t* delimiter = psdu + next;
        next += delimiter_bytes;
        const unsigned bits = delimiter[0] | delimiter[1] << 8;
        // Later formats have two more bits for the length, which HT reserves.
        const int length = bits >> 4 | (burst.facts.format == frame_format::ht ? 0 : bits & 12)
                                           << 10;
        if (delimiter[3] == 'N' && delimiter[2] == crc8(bits, 16) && length >= min_mpdu_bytes &&
            length <= max_mpdu_bytes && next + length <= size) {
            mpdus.push_back({psdu + next, length});
            next += (length + 3) / 4 * 4;
        }
    }
}

bool is_labelled(const received_burst& burst, std::vector<mpdu_view>& mpdus) {
    split_mpdus(burst, mpdus);
    return std::any_of(mpdus.begin(), mpdus.end(), [&](const mpdu_view& mpdu) {
        return (mpdu.transmitter_address() || burst.facts.clue == sender_clue::exchange) &&
               mpdu.fcs_is_good();
    });
}

} // namespace gr::rffi::phy
