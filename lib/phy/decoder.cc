// SPDX-License-Identifier: GPL-3.0-or-later
#include "decoder.h"

#include "header.h"

#include <algorithm>

namespace gr::rffi::phy {
namespace {

//! The SERVICE field starts with seven zeros, which lay the scrambler's state bare (17.3.5.2).
void descramble(std::vector<uint8_t>& bytes) {
    constexpr size_t period = 127;
    std::array<uint8_t, period> sequence;
    const unsigned first_seven = bytes[0] & 0x7f;
    sequence[0] = first_seven | scrambler_byte_after(first_seven) << 7;
    static constexpr auto next_byte = [] {
        std::array<uint8_t, 128> table{};
        for (unsigned bits = 0; bits < table.size(); ++bits)
            table[bits] = scrambler_byte_after(bits);
        return table;
    }();
    for (size_t i = 1; i < std::min(period, bytes.size()); ++i)
        sequence[i] = next_byte[sequence[i - 1] >> 1];
    for (size_t first = 0; first < bytes.size(); first += period) {
        const auto part = bytes.begin() + first;
        std::transform(part, part + std::min(period, bytes.size() - first), sequence.begin(), part,
                       std::bit_xor<uint8_t>());
    }
}

} // namespace

frame_outcome decoder::decode(const soft_burst& burst) {
    d_facts = burst.facts;
    d_mpdus.clear();
    if (burst.psdu_bytes > 0) {
        d_bytes.resize(service_bits / 8 + burst.psdu_bytes);
        if (!d_inverter.decode(burst.soft_bits(), d_bytes.size(), burst.code_period,
                               d_bytes.data()))
            d_viterbi.decode(burst.soft_bits(), d_bytes.size(), d_bytes.data());
        descramble(d_bytes);
        const uint8_t* psdu = &d_bytes[service_bits / 8];
        if (burst.aggregated)
            split_a_mpdu(psdu, burst.psdu_bytes, d_mpdus);
        else
            d_mpdus.push_back({psdu, burst.psdu_bytes});
    }
    d_next = 0;
    d_item_count = std::max<size_t>(1, d_mpdus.size());

    frame_outcome outcome = d_facts.outcome;
    d_fcs_is_good.clear();
    for (const mpdu_view& mpdu : d_mpdus) {
        d_fcs_is_good.push_back(mpdu.fcs_is_good());
        if (d_fcs_is_good.back())
            outcome = frame_outcome::decoded;
    }
    return outcome;
}

void decoder::write_next(frame& out) {
    const size_t index = d_next++;
    static_cast<frame_facts&>(out) = d_facts;
    out.mpdu_index = index;
    if (d_mpdus.empty())
        return;
    const mpdu_view& mpdu = d_mpdus[index];
    std::copy_n(mpdu.bytes, mpdu.size, out.mpdu);
    out.length_bytes = out.mpdu_bytes = mpdu.size;
    out.fcs = mpdu.fcs();
    if (!d_fcs_is_good[index])
        return;
    out.outcome = frame_outcome::decoded;
    out.frame_type = mpdu.frame_type();
    if (const auto address = mpdu.transmitter_address()) {
        out.has_transmitter = true;
        out.transmitter_address = *address;
    }
}

} // namespace gr::rffi::phy
