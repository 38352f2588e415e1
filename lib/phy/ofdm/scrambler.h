// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <vector>

namespace gr::rffi::phy {

//! The sequence that whitens a data field. Each byte has its earliest bit lowest.
class scrambler {
public:
    static const scrambler& legacy(); //!< x^7 + x^4 + 1 (17.3.5.5).
    static const scrambler& eht();    //!< x^11 + x^9 + 1 (36.3.13.2).

    /*!
     * Adds the sequence that begins as `service` does, from its byte `first` on. SERVICE starts
     * with zeros, which lay the scrambler's state bare (17.3.5.2).
     */
    void apply(const uint8_t* service, int first, const uint8_t* in, int count, uint8_t* out) const;

private:
    scrambler(int degree, int tap);

    int d_period;
    std::vector<uint8_t> d_cycle;   //!< Two periods of bytes, which begin in every state in turn.
    std::vector<int16_t> d_byte_of; //!< For each state, the byte that begins in it.
};

} // namespace gr::rffi::phy
