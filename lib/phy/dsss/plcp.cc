// SPDX-License-Identifier: GPL-3.0-or-later
#include "plcp.h"

#include "phy/mac.h"

namespace gr::rffi::phy::dsss {
namespace {

//! 16.2.3.7. In both the argument and the result, the bit sent first is the lowest.
uint16_t crc16(const uint8_t* bytes, int count) {
    unsigned crc = 0xffff;
    for (int i = 0; i < 8 * count; ++i)
        crc = crc >> 1 ^ ((crc ^ bytes[i / 8] >> i % 8) & 1 ? 0x8408 : 0);
    return ~crc;
}

} // namespace

uint8_t preamble::last_byte() const {
    uint8_t byte = 0;
    send([&](bool bit) { byte = byte >> 1 | bit << 7; });
    return byte;
}

void descramble(uint8_t byte_before, uint8_t* bytes, int count) {
    for (int i = 0; i < count; ++i) {
        const unsigned sent = bytes[i] << 8 | byte_before;
        byte_before = bytes[i];
        bytes[i] = (sent ^ sent << 4 ^ sent << 7) >> 8;
    }
}

std::optional<field> parse_header(const uint8_t* bytes) {
    constexpr uint8_t uses_pbcc = 0x08, has_spare_byte = 0x80;
    const int rate_100_kbps = bytes[0], service = bytes[1], length_us = bytes[2] | bytes[3] << 8;
    if (crc16(bytes, 4) != (bytes[4] | bytes[5] << 8))
        return {};
    for (const modulation m :
         {modulation::dbpsk, modulation::dqpsk, modulation::cck_4_bits, modulation::cck_8_bits}) {
        field psdu = {m, length_us * rate_100_kbps / 80};
        if (m == modulation::cck_8_bits && service & has_spare_byte)
            --psdu.byte_count;
        if (10 * psdu.rate_mbps() == rate_100_kbps && psdu.byte_count >= min_mpdu_bytes &&
            psdu.byte_count <= max_psdu_bytes &&
            !(symbol_chips(m) == cck_chips && service & uses_pbcc))
            return psdu;
    }
    return {};
}

} // namespace gr::rffi::phy::dsss
