// SPDX-License-Identifier: GPL-3.0-or-later
// Numbers, preambles and header of 802.11b: DSSS (clause 15) and CCK (16).
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace gr::rffi::phy::dsss {

// A Barker symbol lasts 1 us.
constexpr int barker_chips = 11;
constexpr int barker_samples = 20;
constexpr double samples_per_chip = double{barker_samples} / barker_chips;
constexpr std::array<float, barker_chips> barker = {1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1};
constexpr int cck_chips = 8;

constexpr int long_preamble_symbols = 144;
constexpr int short_preamble_symbols = 72;
constexpr int header_bytes = 6;
constexpr int max_psdu_bytes = 4095;

//! SYNC and SFD (16.2.2).
struct preamble {
    bool is_short;
    uint8_t
        seed; //!< The scrambler's first state, latest bit lowest. Not all makers keep to 16.2.4.

    constexpr int symbol_count() const {
        return is_short ? short_preamble_symbols : long_preamble_symbols;
    }

    //! The last 64 bits before scrambling, latest lowest.
    constexpr uint64_t plain_ending() const { return is_short ? 0xf3a0 : ~0xffffull | 0x05cf; }

    //! Calls `take(bit)` with each bit as sent, and returns the last 64, latest lowest.
    template <typename Take>
    constexpr uint64_t send(Take take) const {
        uint64_t sent = seed;
        for (int left = symbol_count() - 1; left >= 0; --left) {
            const uint64_t plain = plain_ending() >> (left < 63 ? left : 63);
            sent = sent << 1 | ((plain ^ sent >> 3 ^ sent >> 6) & 1);
            take(sent & 1);
        }
        return sent;
    }

    //! The last eight bits as sent, earliest lowest.
    uint8_t last_byte() const;
};

//! Undoes the scrambler (16.2.4) in place, given the byte that was sent before.
void descramble(uint8_t byte_before, uint8_t* bytes, int count);

//! How a field is sent (16.3.6).
enum class modulation : uint8_t { dbpsk, dqpsk, cck_4_bits, cck_8_bits };

constexpr int symbol_bits(modulation m) {
    return 1 << static_cast<int>(m);
}

constexpr int symbol_chips(modulation m) {
    return m < modulation::cck_4_bits ? barker_chips : cck_chips;
}

struct field {
    modulation sent_as;
    int byte_count;

    constexpr int byte_chips() const { return 8 / symbol_bits(sent_as) * symbol_chips(sent_as); }
    constexpr int chip_count() const { return byte_count * byte_chips(); }
    constexpr float rate_mbps() const { return 8.0f * barker_chips / byte_chips(); }
};

constexpr field header_field(const preamble& p) {
    return {p.is_short ? modulation::dqpsk : modulation::dbpsk, header_bytes};
}

//! The PSDU that a descrambled header announces, if its CRC is good and it claims what can be.
std::optional<field> parse_header(const uint8_t* bytes);

} // namespace gr::rffi::phy::dsss
