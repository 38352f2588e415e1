// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "convolutional_code.h"
#include "symbol_kernels.h"

#include <vector>

namespace gr::rffi::phy {

/*!
 * Reads a message that arrived without one wrong bit, as most from a nearby radio do, in a tenth of
 * the Viterbi decoder's time: each message bit is the parity of a few code bits. If encoding the
 * result again agrees with every soft bit's sign, no other message can be likelier.
 */
class code_inverter {
public:
    //! As `viterbi::decode`; or false, if there are errors to correct or there is no SIMD.
    bool decode(const soft_bit* soft, int byte_count, int code_period, uint8_t* bytes);

private:
    std::vector<uint64_t> d_words;
};

} // namespace gr::rffi::phy
