// SPDX-License-Identifier: GPL-3.0-or-later
#include "mac_fields.h"

#include <algorithm>
#include <string_view>

namespace gr::rffi::phy {
namespace {

using namespace std::string_view_literals;
using octets = std::string_view;

enum element_id : uint8_t { // 9.4.2.1
    ssid_id = 0,
    channel_switch_id = 37,
    rsn_id = 48,
    extended_channel_switch_id = 60,
    multiple_bssid_id = 71,
    nontransmitted_capability_id = 83,
    vendor_id = 221,
    extension_id = 255,
};
constexpr uint8_t profile_subelement_id = 0, non_inheritance_extension = 56;
constexpr uint8_t to_ds = 0x01, from_ds = 0x02, is_protected = 0x40, has_ht_control = 0x80;
constexpr uint8_t privacy_capability = 0x10;
constexpr size_t header_bytes = 24, ht_control_bytes = 4, fcs_bytes = 4;

//! What follows the first `count` octets, if anything does.
octets after(octets all, size_t count) {
    return all.substr(std::min(count, all.size()));
}

//! 0 past the end.
uint8_t octet(octets all, size_t index) {
    return index < all.size() ? all[index] : 0;
}

template <typename Visit>
void for_each_element(octets rest, Visit visit) {
    while (rest.size() >= 2u + octet(rest, 1)) {
        visit(octet(rest, 0), rest.substr(2, octet(rest, 1)));
        rest.remove_prefix(2 + octet(rest, 1));
    }
}

//! Table 9-151, named as the Wi-Fi Alliance does.
uint16_t security_of_suite(octets suite) {
    if (suite.substr(0, 3) != "\x00\x0f\xac"sv)
        return security::other;
    // clang-format off
    switch (octet(suite, 3)) {
    case 2: case 4: case 6: case 19: case 20: return security::wpa2_personal;
    case 1: case 3:                           return security::wpa2_enterprise;
    case 8: case 9: case 24: case 25:         return security::wpa3_personal;
    case 5: case 11: case 12: case 13:        return security::wpa3_enterprise;
    case 18:                                  return security::owe;
    default:                                  return security::other;
    }
    // clang-format on
}

//! An RSN element (9.4.2.24) that lists no key management means 802.1X.
uint16_t security_of_rsn(octets body) {
    constexpr size_t version_and_group_cipher_bytes = 6, suite_bytes = 4;
    const auto count_of = [](octets list) { return octet(list, 0) + 256u * octet(list, 1); };
    const octets ciphers = after(body, version_and_group_cipher_bytes);
    const octets list = after(ciphers, 2 + suite_bytes * count_of(ciphers));
    uint16_t bits = 0;
    for (octets suites = after(list, 2).substr(0, suite_bytes * count_of(list));
         suites.size() >= suite_bytes; suites.remove_prefix(suite_bytes))
        bits |= security_of_suite(suites);
    return bits ? bits : uint16_t{security::wpa2_enterprise};
}

//! Gathers the elements of one BSS, and appends its SSIDs to the frame's networks.
class bss_reader {
public:
    //! `inherited` is the transmitting BSS's security, for one in a Multiple BSSID element.
    bss_reader(mac_fields& out, uint8_t capability, uint16_t inherited)
        : d_out(out), d_first(out.network_count), d_has_privacy(capability & privacy_capability),
          d_inherited(d_has_privacy ? inherited : 0) {}

    void take(uint8_t id, octets body) {
        // Stations differ in which of several SSID elements they take, so all are listed.
        if (id == ssid_id && body.size() <= max_ssid_bytes && !is_hidden(body))
            list(body);
        else if (id == rsn_id)
            d_own |= security_of_rsn(body);
        else if (id == vendor_id && body.substr(0, 4) == "\x00\x50\xf2\x01"sv)
            d_own |= security::wpa;
        else if (id == extension_id && octet(body, 0) == non_inheritance_extension &&
                 after(body, 2).substr(0, octet(body, 1)).find(rsn_id) != octets::npos)
            d_inherited = 0;
    }

    //! Returns the security that other BSSs may inherit.
    uint16_t finish() {
        if (d_out.network_count == d_first)
            list({});
        const uint16_t stated = d_own ? d_own : d_inherited;
        const uint16_t implied = !d_has_privacy ? security::open : stated ? 0 : security::wep;
        for (int i = d_first; i < d_out.network_count; ++i)
            d_out.networks[i].security = stated | implied;
        return stated;
    }

private:
    static bool is_hidden(octets ssid) {
        return ssid == " " || ssid.find_first_not_of('\0') == octets::npos;
    }

    void list(octets ssid) {
        if (d_out.network_count == max_networks) {
            d_out.has_more_networks = true;
            return;
        }
        announced_network& network = d_out.networks[d_out.network_count++];
        network.ssid_bytes = ssid.size();
        std::copy(ssid.begin(), ssid.end(), network.ssid);
    }

    mac_fields& d_out;
    const int d_first;
    const bool d_has_privacy;
    uint16_t d_inherited, d_own = 0;
};

//! A profile begins with its capability, and may go on in the next element (11.1.3.8.2).
void read_multiple_bssids(octets elements, uint16_t inherited, mac_fields& out) {
    std::optional<bss_reader> bss;
    const auto take = [&](uint8_t id, octets body) {
        if (id == nontransmitted_capability_id && bss)
            bss->finish();
        if (id == nontransmitted_capability_id || !bss)
            bss.emplace(out, id == nontransmitted_capability_id ? octet(body, 0) : 0, inherited);
        bss->take(id, body);
    };
    for_each_element(elements, [&](uint8_t id, octets body) {
        if (id != multiple_bssid_id)
            return;
        for_each_element(after(body, 1), [&](uint8_t subelement_id, octets profile) {
            if (subelement_id == profile_subelement_id)
                for_each_element(profile, take);
        });
    });
    if (bss)
        bss->finish();
}

//! The body of a beacon or probe response (9.3.3.2).
void read_announcement(octets body, mac_fields& out) {
    constexpr size_t capability_at = 10, first_element = 12;
    if (body.size() < first_element)
        return;
    const octets elements = body.substr(first_element);
    bss_reader own(out, octet(body, capability_at), 0);
    for_each_element(elements, [&](uint8_t id, octets element) {
        own.take(id, element);
        if (id == channel_switch_id || id == extended_channel_switch_id)
            out.acts_on_station = station_act::channel_switch;
    });
    read_multiple_bssids(elements, own.finish(), out);
}

//! The spectrum management action (9.6.2.6), or the public one (9.6.7.7).
bool is_channel_switch_action(octets body) {
    return body.substr(0, 2) == "\x00\x04"sv || body.substr(0, 2) == "\x04\x04"sv;
}

} // namespace

void read_mac_fields(const mpdu_view& mpdu, mac_fields& out) {
    const octets all(reinterpret_cast<const char*>(mpdu.bytes), mpdu.size - fcs_bytes);
    const std::string_view type = frame_type_names[mpdu.frame_type()];
    const uint8_t flags = octet(all, 1);
    const octets body = after(all, header_bytes + (flags & has_ht_control ? ht_control_bytes : 0));

    constexpr int first_data_type = 1 + 2 * 16;
    if (mpdu.frame_type() >= first_data_type) {
        const int direction = flags & (to_ds | from_ds); // 9.2.4.1.4
        if (direction == from_ds)
            out.role = sender_role::access_point;
        if (direction == to_ds) {
            out.role = sender_role::client;
            out.access_point_address = mpdu.receiver_address();
        }
    } else if (type == "beacon" || type == "probe_response") {
        out.role = sender_role::access_point;
        read_announcement(body, out);
    } else if (type == "association_response" || type == "reassociation_response") {
        out.role = sender_role::access_point;
    } else if (type == "probe_request" || type == "association_request" ||
               type == "reassociation_request" || type == "ps_poll") {
        out.role = sender_role::client;
    } else if (type == "deauthentication" || type == "disassociation") {
        out.acts_on_station = station_act::disconnect;
    } else if (type == "action" || type == "action_no_ack") {
        if (!(flags & is_protected) && is_channel_switch_action(body))
            out.acts_on_station = station_act::channel_switch;
    }
}

} // namespace gr::rffi::phy
