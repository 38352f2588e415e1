// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bit_order.h"

namespace gr::rffi::phy {

//! A constellation, code rate and subcarrier layout: how data bits become one OFDM symbol.
class modulation {
public:
    //! For the SIGNAL field's RATE bits, R1 lowest (17.3.4.2); null if they name no rate.
    static const modulation* legacy(unsigned rate_bits);
    //! For one stream at 20 MHz (19.5, 21.5). MCS 8 is VHT's alone.
    static const modulation& mcs(int index);
    static constexpr int highest_mcs = 8;
    //! That of SIGNAL, and of data at 6 Mb/s.
    static const modulation& signal();

    //! The code rate is `code_period` / (`code_period` + 1).
    modulation(int edge_subcarrier, int bits_per_subcarrier, int code_period);

    int edge_subcarrier() const { return d_edge_subcarrier; }
    int bits_per_axis() const { return (d_bits_per_subcarrier + 1) / 2; }
    int code_period() const { return d_code_period; }
    int data_bits_per_symbol() const { return d_data_bits_per_symbol; }
    //! The constellation's RMS amplitude when its levels are odd integers: 1 / K_MOD (17.3.5.8).
    float rms_amplitude() const { return d_rms_amplitude; }

    //! Deinterleaves and depunctures a `soft_symbol` into 2 * data_bits_per_symbol() soft bits.
    void to_code_order(const soft_bit* demapped, soft_bit* out) const {
        d_to_code.apply(demapped, out);
    }
    //! The reverse. Subcarriers that carry no data get 0.
    void from_code_order(const soft_bit* code, soft_bit* out) const {
        d_from_code.apply(code, out);
    }

private:
    int d_edge_subcarrier;
    int d_bits_per_subcarrier;
    int d_code_period;
    int d_data_bits_per_symbol;
    float d_rms_amplitude;
    bit_order d_to_code, d_from_code;
};

} // namespace gr::rffi::phy
