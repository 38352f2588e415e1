// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bit_order.h"
#include "numerology.h"

namespace gr::rffi::phy {

enum class channel_code {
    convolutional,
    ldpc,
    ldpc_in_order, //!< 802.11n's, which fills the subcarriers one after the other.
};

//! A constellation, code and numerology: how data bits become one OFDM symbol of one stream.
class modulation {
public:
    //! For the SIGNAL field's RATE bits, R1 lowest (17.3.4.2); null if they name no rate.
    static const modulation* legacy(unsigned rate_bits);
    //! That of SIGNAL, and of data at 6 Mb/s.
    static const modulation& signal();
    /*!
     * For an MCS from 0 to 13, on one carrier or on two (27.3.12.9). Null if the standard's parts
     * do not fit together so. The result lasts for ever.
     */
    static const modulation* of(const numerology& plan, int mcs,
                                channel_code code = channel_code::convolutional,
                                bool is_dual_carrier = false);

    //! The code rate is `code_period` / (`code_period` + 1).
    modulation(const numerology& plan, int bits_per_subcarrier, int code_period,
               channel_code code = channel_code::convolutional, bool is_dual_carrier = false);

    const numerology& plan() const { return d_plan; }
    bool uses_ldpc() const { return d_code != channel_code::convolutional; }
    bool is_dual_carrier() const { return !d_twin_signs.empty(); }
    int edge_subcarrier() const { return d_plan.subcarriers.back(); }
    int bits_per_axis() const { return (d_bits_per_subcarrier + 1) / 2; }
    int code_period() const { return d_code_period; }
    //! The constellation's RMS amplitude when its levels are odd integers: 1 / K_MOD (17.3.5.8).
    float rms_amplitude() const { return d_rms_amplitude; }

    //! In a whole symbol, or in so many of its four segments.
    int coded_bits_per_symbol(int segments = 4) const {
        return segments == 4 ? d_coded_bits : segments * d_segment_bits;
    }
    int data_bits_per_symbol(int segments = 4) const {
        return coded_bits_per_symbol(segments) * d_code_period / (d_code_period + 1);
    }
    //! What the decoder takes: the convolutional one also a 0 for each bit that was punctured.
    int soft_bits_per_symbol(int segments = 4) const {
        return uses_ldpc() ? coded_bits_per_symbol(segments) : 2 * data_bits_per_symbol(segments);
    }

    //! Puts what `demap` gives into the decoder's order, as `soft_bits_per_symbol()` soft bits.
    //! With LDPC on more than 64 subcarriers, both need the room that `tone_order` asks for.
    void to_code_order(const soft_bit* demapped, soft_bit* out) const {
        if (d_tones.bins.empty())
            d_to_code.apply(demapped, out);
        else
            d_tones.apply(demapped, out);
        if (is_dual_carrier())
            add_twins(demapped, out);
    }
    //! The reverse, for 64 subcarriers used singly. Those that carry no data get 0.
    void from_code_order(const soft_bit* code, soft_bit* out) const {
        d_from_code.apply(code, out);
    }

private:
    void add_twins(const soft_bit* demapped, soft_bit* out) const;

    const numerology& d_plan;
    channel_code d_code;
    int d_bits_per_subcarrier;
    int d_code_period;
    int d_coded_bits, d_segment_bits;
    float d_rms_amplitude;
    bit_order d_to_code, d_from_code;
    tone_order d_tones; // In place of those, where it is faster.
    // For each soft bit, its copy in the band's upper half.
    std::vector<int16_t> d_twins;
    std::vector<int8_t> d_twin_signs;
};

} // namespace gr::rffi::phy
