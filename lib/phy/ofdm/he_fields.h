// SPDX-License-Identifier: GPL-3.0-or-later
// What 802.11be has kept of 802.11ax. Clauses 27 and 36 are those of their amendments.
#pragma once

#include "formats.h"

namespace gr::rffi::phy {

//! A signal field of 42 bits, a CRC of four and the tail, gathered symbol by symbol.
class long_signal {
public:
    static constexpr int coded_bits = 104;

    void append(const soft_bit* demapped, const modulation& scheme);
    bool is_whole() const { return d_count >= coded_bits; }
    //! Adds a repetition of the last BPSK symbol, which is not interleaved (27.3.11.7.4).
    void repeat(const soft_bit* demapped);
    //! Its bits, if the CRC is good (27.3.11.7.3).
    std::optional<uint64_t> decode(viterbi& decoder) const;

private:
    std::array<soft_bit, 2 * coded_bits> d_soft;
    int d_count = 0;
};

//! That of HE-SIG-A and U-SIG. Its four outermost subcarriers have no channel, and count as lost.
const modulation& long_signal_scheme();

//! The n-th symbol after the legacy training, SIGNAL being 0.
inline soft_bit* read_signal_symbol(symbol_reader& reader, const sample_view& samples, int index,
                                    const modulation& scheme = long_signal_scheme()) {
    return reader.read(samples, signal_symbol_offset(index), signal_pilots(index), scheme);
}

//! What both formats say of their training and data fields.
struct he_timing {
    int signal_symbols; //!< SIGNAL included. The short training field follows them.
    int training_size;  //!< 1, 2 or 4.
    int guard_samples;
    int training_symbols;
    unsigned padding_factor;
    bool has_extra_segment;
    bool covers_one_more; //!< The packet extension is as long as a symbol.
};

//! Sets all of the header that follows from these (27.3.12.2, 27.3.13).
void lay_out_he_data(header& h, const modulation& scheme, const he_timing& timing);

void read_he_signal(header& h, symbol_reader& reader, viterbi& decoder, const sample_view& samples);
void read_eht_signal(header& h, symbol_reader& reader, viterbi& decoder,
                     const sample_view& samples);

} // namespace gr::rffi::phy
