// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <cstdint>

namespace gr::rffi {

enum class sender_role : uint8_t { unknown, client, access_point };
inline constexpr std::array sender_role_names = {"", "client", "access_point"};

//! What is known of the sender of a burst that does not name it in a good MPDU.
enum class sender_clue : uint8_t {
    none,
    exchange,       //!< The frames around it leave no doubt.
    corrupt_header, //!< Its FCS fails, but it seems to announce a network or to disconnect.
    unreadable,     //!< Any other burst whose every FCS fails. Only a user can say whose it is.
};
inline constexpr std::array sender_clue_names = {"", "exchange", "corrupt_header", "unreadable"};

//! What a frame makes stations do. Deauthentication and disassociation `disconnect`.
enum class station_act : uint8_t { none, disconnect, channel_switch };
inline constexpr std::array station_act_names = {"", "disconnect", "channel_switch"};

//! The ways in which a network lets stations join: the bits of `announced_network::security`.
namespace security {
enum : uint16_t {
    open = 1 << 0,
    wep = 1 << 1,
    owe = 1 << 2,
    wpa = 1 << 3,
    wpa2_personal = 1 << 4,
    wpa2_enterprise = 1 << 5,
    wpa3_personal = 1 << 6,
    wpa3_enterprise = 1 << 7,
    other = 1 << 8,
};
inline constexpr std::array names = {"open",          "wep",
                                     "owe",           "wpa",
                                     "wpa2_personal", "wpa2_enterprise",
                                     "wpa3_personal", "wpa3_enterprise",
                                     "other"};
} // namespace security

constexpr unsigned max_ssid_bytes = 32;
constexpr int max_networks = 16;

struct announced_network {
    uint16_t security;
    uint8_t ssid_bytes; //!< 0 if the SSID is hidden or malformed.
    uint8_t ssid[max_ssid_bytes];
};

//! What an MPDU says of its sender and its networks. All zero unless it names its transmitter,
//! or seems to.
struct mac_fields {
    uint64_t access_point_address; //!< To which a client sends this data frame, else 0.
    sender_role role;
    station_act acts_on_station;
    uint8_t network_count;  //!< How much of `networks` is filled.
    bool has_more_networks; //!< It announces more than `max_networks`.
    //! Of a beacon or probe response: its own, then those of its Multiple BSSID elements.
    announced_network networks[max_networks];
};

} // namespace gr::rffi
