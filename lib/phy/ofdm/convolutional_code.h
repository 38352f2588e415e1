// SPDX-License-Identifier: GPL-3.0-or-later
// The rate-1/2, 64-state convolutional code (17.3.5.6), and how its soft bits are laid out.
#pragma once

namespace gr::rffi::phy {

constexpr int tail_bits = 6;
//! The taps of outputs A and B on a shift register that has its newest bit lowest.
constexpr unsigned generators[] = {0155, 0117};

//! A in bit 1 and B in bit 0.
constexpr unsigned code_bits(unsigned shift_register) {
    return __builtin_parity(shift_register & generators[0]) << 1 |
           __builtin_parity(shift_register & generators[1]);
}

//! Whether the n-th of A, B, A, B, ... is sent at the code rate `period` / (`period` + 1).
constexpr bool is_sent(int n, int period) {
    // Every puncturing pattern is the start of the one for rate 5/6 (19.3.11.6).
    return "1110011001"[n % (2 * period)] == '1';
}

//! With these two zeros before a message and the tail after it, the trellis is whole bytes long.
constexpr int lead_bits = 2;
constexpr int lead_soft_bits = 2 * lead_bits;

//! Soft bits A, B, A, B, ... of the lead, of the bytes and of the tail; 0 for those not sent.
constexpr int soft_bits_for(int byte_count) {
    return 2 * (lead_bits + 8 * byte_count + tail_bits);
}

} // namespace gr::rffi::phy
