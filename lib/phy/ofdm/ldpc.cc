// SPDX-License-Identifier: GPL-3.0-or-later
#include "ldpc.h"

#include "ldpc_code.h"

#include <algorithm>
#include <cstring>

namespace gr::rffi::phy {
namespace {

constexpr soft_bit known_zero = -127;
constexpr uint64_t every_byte = 0x0101010101010101;

//! What is sent of one codeword: data, parity, and then both again from the start.
struct sent_bits {
    int data, parity, repeated;

    sent_bits(const ldpc_layout& layout, const ldpc_code& code, int index) {
        const int count = layout.codeword_count();
        const auto share = [&](int total) { return total / count + (index < total % count); };
        data = code.data_bits() - share(layout.shortened_bits());
        parity = code.codeword_bits() - code.data_bits() - share(layout.punctured_bits());
        repeated = share(layout.repeated_bits());
    }

    int total() const { return data + parity + repeated; }
};

//! Eight decisions as a byte. The product gathers their signs in its highest byte.
uint8_t pack(const soft_bit* decisions) {
    uint64_t eight;
    std::memcpy(&eight, decisions, 8);
    return (~eight >> 7 & every_byte) * 0x0102040810204080 >> 56;
}

//! Leaves the bits before `first_bit` as they are, and the rest of the last byte 0.
void write_bits(const soft_bit* decisions, int count, uint8_t* bytes, int first_bit) {
    for (int n = 0; n < count;) {
        const int byte = (first_bit + n) / 8, bit = (first_bit + n) % 8;
        if (bit == 0 && n + 8 <= count) {
            for (uint8_t* next = bytes + byte; n + 8 <= count; n += 8)
                *next++ = pack(decisions + n);
        } else {
            bytes[byte] = (bit ? bytes[byte] : 0) | (decisions[n++] > 0) << bit;
        }
    }
}

//! Also writes up to seven decisions after `count`.
void read_bits(const uint8_t* bytes, int first_bit, int count, soft_bit* decisions) {
    static constexpr auto unpacked = [] {
        std::array<std::array<soft_bit, 8>, 256> table{};
        for (int value = 0; value < 256; ++value)
            for (int bit = 0; bit < 8; ++bit)
                table[value][bit] = value >> bit & 1 ? max_soft_bit : -max_soft_bit;
        return table;
    }();
    bytes += first_bit / 8;
    const int skipped = first_bit % 8;
    std::memcpy(decisions, unpacked[*bytes++ >> skipped].data(), 8);
    for (int n = 8 - skipped; n < count; n += 8)
        std::memcpy(decisions + n, unpacked[*bytes++].data(), 8);
}

} // namespace

ldpc_layout::ldpc_layout(int code_period, int data_bits, int coded_bits)
    : d_code_period(code_period), d_data_bits(data_bits), d_coded_bits(coded_bits) {
    // Table 19-16.
    const auto has_room = [&](int bits) {
        return (coded_bits - data_bits) * (code_period + 1) >= bits;
    };
    if (coded_bits <= 648)
        d_codeword_bits = has_room(912) ? 1296 : 648;
    else if (coded_bits <= 1296)
        d_codeword_bits = has_room(1464) ? 1944 : 1296;
    else if (coded_bits > 1944 && coded_bits <= 2592)
        d_codeword_bits = has_room(2916) ? 1944 : 1296;
    else
        d_codeword_bits = 1944;

    const int capacity_bits = 1944 * code_period / (code_period + 1);
    if (coded_bits <= 2592)
        d_codeword_count = coded_bits <= 1944 ? 1 : 2;
    else
        d_codeword_count = (data_bits + capacity_bits - 1) / capacity_bits;
}

int ldpc_layout::shortened_bits() const {
    return parity_bits() * d_code_period - d_data_bits;
}

int ldpc_layout::punctured_bits() const {
    return std::max(0, d_data_bits + parity_bits() - d_coded_bits);
}

int ldpc_layout::repeated_bits() const {
    return std::max(0, d_coded_bits - d_data_bits - parity_bits());
}

bool ldpc_layout::needs_extension() const {
    const int punctured = punctured_bits();
    const bool is_little_shortened = 10 * shortened_bits() < 12 * punctured * d_code_period;
    return 10 * punctured > (is_little_shortened ? 1 : 3) * parity_bits();
}

int ldpc_decode(const ldpc_layout& layout, const soft_bit* soft, uint8_t* bytes) {
    const ldpc_code& code = ldpc_code::of(layout.codeword_bits(), layout.code_period());
    ldpc_word word{};
    soft_bit *const data = word.data(), *const parity = data + code.data_bits();
    int failures = 0;
    for (int index = 0, first_bit = 0; index < layout.codeword_count(); ++index) {
        const sent_bits sent(layout, code, index);
        std::fill(std::copy_n(soft, sent.data, data), parity, known_zero);
        std::fill(std::copy_n(soft + sent.data, sent.parity, parity), word.end(), 0);
        for (int n = 0; n < sent.repeated; ++n) {
            const int place = n % (sent.data + sent.parity);
            soft_bit& bit = place < sent.data ? data[place] : parity[place - sent.data];
            bit = std::clamp(bit + soft[sent.data + sent.parity + n], -127, 127);
        }
        failures += !correct(code, word);
        write_bits(data, sent.data, bytes, first_bit);
        first_bit += sent.data;
        soft += sent.total();
    }
    return failures;
}

void ldpc_encode(const ldpc_layout& layout, const uint8_t* bytes, soft_bit* soft) {
    const ldpc_code& code = ldpc_code::of(layout.codeword_bits(), layout.code_period());
    ldpc_word word{};
    soft_bit *const data = word.data(), *const parity = data + code.data_bits();
    for (int index = 0, first_bit = 0; index < layout.codeword_count(); ++index) {
        const sent_bits sent(layout, code, index);
        read_bits(bytes, first_bit, sent.data, data);
        std::fill(data + sent.data, parity, known_zero);
        add_parity(code, word);
        soft_bit* again = std::copy_n(parity, sent.parity, std::copy_n(data, sent.data, soft));
        for (int n = 0; n < sent.repeated; ++n)
            again[n] = soft[n];
        first_bit += sent.data;
        soft += sent.total();
    }
}

} // namespace gr::rffi::phy
