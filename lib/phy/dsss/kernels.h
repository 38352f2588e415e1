// SPDX-License-Identifier: GPL-3.0-or-later
// The inner loops of 802.11b, vectorised for the processor found at run time. No pointer needs
// alignment. NaN and infinity spoil only the outputs that they take part in.
#pragma once

#include "phy/planar.h"
#include "plcp.h"

namespace gr::rffi::phy::dsss {

/*!
 * Despreading adds or subtracts the sample nearest to each chip of a Barker symbol. One sample
 * more, within the last three chips, makes the signs cancel, and so DC.
 */
constexpr std::array<int, 6> despread_added = {0, 4, 5, 9, 11, 13};
constexpr std::array<int, 6> despread_subtracted = {2, 7, 15, 16, 17, 18};

//! The despread power at each of a symbol's samples, summed over an even number of symbols.
using delay_profile = std::array<float, barker_samples>;
delay_profile despread_power(const complex* samples, int symbol_count);

//! For each symbol, the results of despreading from its first `rake_fingers` samples on.
constexpr int rake_fingers = 8;
void despread(const complex* samples, int symbol_count, complex* out);

//! out[s] = the weighted sum of symbol s + 1's fingers times the conjugates of symbol s's.
using rake = std::array<float, rake_fingers>;
void rake_turns(const complex* fingers, int symbol_count, const rake& weights, complex* out);

/*!
 * out[n] = (samples[n] - dc) rotation[n] gain, or 0 where that is NaN or has more than `max_power`.
 * `count` is a multiple of 16.
 */
void derotate(const complex* samples, int count, const complex& dc, const complex* rotation,
              const complex& gain, float max_power, planar out);

/*!
 * out[n] = in(first + n step), for a multiple of 16 outputs. A value is made from the 8 samples on
 * either side, and is good for frequencies up to 0.43 of the sample rate.
 */
void interpolate(planar in, double first, double step, int count, planar out);
constexpr int interpolation_reach = 8;

//! out[n] (+)= the sum over i of taps[i] in[n + i], with `count` rounded up to `filter_step`.
enum class output : bool { replace, add };
void filter(planar in, const complex* taps, int tap_count, int count, output mode, planar out);
constexpr int filter_step = 64;

//! The symbols that may have been sent, as they come out of the equaliser.
struct word_table {
    static constexpr int max_words = 64, max_chips = 16, max_echo_chips = 24;

    int word_count;
    int chip_count;
    std::array<planar_array<max_words>, barker_chips> chips; //!< [chip][word]
    std::array<float, max_words> half_energy; //!< Huge from `word_count` to a multiple of 16.
    //! [d] is what a chip leaves in the one d chips later; 0 beyond `echo_chips`.
    planar_array<max_echo_chips + max_chips> echo;
    int echo_chips;
};

struct word_match {
    complex correlation; // First, so that it comes back in one register.
    int word;
};

/*!
 * The CCK word that, turned by a multiple of 90 degrees, is nearest to `received` conj(`carrier`)
 * less the echoes of the chips before `sent`. Reads `max_chips`. NaN gives any word below
 * `max_words`.
 */
word_match nearest_word(planar received, const complex& carrier, planar sent, word_table& table);

/*!
 * out[i signal_count + j] = the sum of signal i times the conjugate of signal j, for j <= i. A
 * signal is in two pieces, each of `count` values, a multiple of 16.
 */
using planar_pair = std::array<planar, 2>;
void inner_products(const planar_pair* signals, int signal_count, int count, complex* out);

} // namespace gr::rffi::phy::dsss
