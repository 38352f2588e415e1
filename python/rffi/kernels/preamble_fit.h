// SPDX-License-Identifier: GPL-3.0-or-later
// What the preamble fit and rffi.features.hardware_model agree on: terms, tables and results.
#pragma once

#include "phy/planar.h"

namespace preamble_fit {

using complex = std::complex<float>;

template <int length>
struct alignas(64) real_signal {
    float values[length];

    float operator[](int n) const { return values[n]; }
};

template <int length>
using signal = gr::rffi::phy::basic_planar<real_signal<length>>;

constexpr int window_samples = 288, short_field_samples = 128;
constexpr int short_period = 16, long_period = 64, symbol_samples = short_period + long_period;
using window = signal<window_samples>;
//! One short symbol, then one long: all there is to a signal that repeats within each field.
using symbols = signal<symbol_samples>;

//! Where a sample of the window lies in `symbols`.
constexpr int place_in_symbols(int n) {
    return n < short_field_samples ? n % short_period : short_period + n % long_period;
}

constexpr int phase_terms = 6; // the settled frequency, and the transient at each knot
enum term { droop = phase_terms, image, cubic, aliased_cubic, leak, receiver_dc, term_count };

//! Terms from `image` on have a complex coefficient, which counts as two unknowns.
constexpr int unknown_count = image + 2 * (term_count - image);
constexpr int first_unknown(int term) {
    return term < image ? term : 2 * term - image;
}
constexpr int term_of(int unknown) {
    return unknown < image ? unknown : (unknown + image) / 2;
}
constexpr bool is_imaginary(int unknown) {
    return unknown < phase_terms || unknown != first_unknown(term_of(unknown));
}

// Each term but the receiver's DC is a repeating shape times a real envelope. The terms before
// `image` share the first shape, and the others the last envelope, which is `flat`.
constexpr int shape_count = receiver_dc - droop, flat = image, envelope_count = flat + 1;
constexpr int shape_of(int term) {
    return term < image ? 0 : term - droop;
}
constexpr int envelope_of(int term) {
    return term < image ? term : flat;
}

constexpr int min_modes = 12, max_modes = 28, padded_modes = 32;
using modes = signal<padded_modes>;             // a weight for each mode of the channel
constexpr int short_blocks = 6;                 // of the short field, for the first guess
constexpr int min_delay = -8, delay_count = 21; // where the paths are looked for
constexpr int min_shift = -3, max_shift = 5;    // as far as the unused ends of the window allow

//! In the order in which `_tables` writes them.
struct tables {
    real_signal<window_samples> envelopes[envelope_count]; //!< 0 on samples that are not fitted.
    real_signal<window_samples> transients[phase_terms]; //!< Each phase's frequency, if it changes.
    //! The product of two envelopes, summed over the repeats of each symbol.
    real_signal<symbol_samples> joint_envelopes[envelope_count][envelope_count];
    //! Through each mode. The first shape is the ideal preamble, whose modes are orthonormal.
    symbols shapes[shape_count][max_modes];
    symbols delay_weighted[max_modes];
    //! The channel that comes nearest to a term through each mode.
    modes imitations[receiver_dc][max_modes];
    signal<long_period> delayed_long_symbol[delay_count];
    float first_guess[phase_terms][short_blocks];
};

//! Laid out as `FIT_DTYPE`. All NaN for a preamble that is constant or not finite.
struct fit {
    float unknowns[unknown_count];
    float covariance[unknown_count][unknown_count];
    float noise;           //!< Residual power over that of the fitted signal.
    float repeating_share; //!< Of the residual's power: about a quarter, if it is only noise.
    float level_db;
    complex channel[max_modes];
};

} // namespace preamble_fit
