// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::rffi::phy {

/*!
 * The CRC of HT-SIG (19.3.9.4.4) and of an A-MPDU delimiter (9.7.2). In both the argument and the
 * result, the bit sent first is the lowest.
 */
constexpr uint8_t crc8(uint64_t bits, int bit_count) {
    unsigned crc = 0xff;
    for (int i = 0; i < bit_count; ++i)
        crc = crc >> 1 ^ ((crc ^ bits >> i) & 1 ? 0xe0 : 0);
    return ~crc;
}

} // namespace gr::rffi::phy
