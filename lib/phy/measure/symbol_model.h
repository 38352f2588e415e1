// SPDX-License-Identifier: GPL-3.0-or-later
// The model of a received symbol, and the vectorised passes that compare it with a burst:
//
//   undo (received - (r + r' k) received_conjugate - dc constant)
//       = channel (sent + (a + a' k) mirrored + c cubed)
//
// on each subcarrier, with k running from -1 to 1 over the legacy band, and b for a at DC.
#pragma once

#include "known_symbol.h"

namespace gr::rffi::phy {

namespace term {
enum : int {
    image,                // a
    image_slope,          // a'
    leak,                 // b
    compression,          // c
    receiver_image,       // r
    receiver_image_slope, // r'
    receiver_dc,          // dc
    count
};
}

template <typename T>
using per_term = std::array<T, term::count>;

struct symbol_model {
    split_spectrum channel;
    per_term<complex> terms;
    per_subcarrier<float> weights; //!< 0 outside the band.
};

//! Sums over the symbols, on each subcarrier, of products of the spectra that the model mixes.
struct spectrum_products {
    enum : int { mirrored, cubed, received_conjugate, constant, received, count };

    per_subcarrier<float> sent_power;
    split_spectrum along_sent[count]; //!< Each spectrum's least-squares multiple of `sent`.
    //! [i][j], j >= i: conj(i) j, of what is left of both, which no channel can explain.
    split_spectrum across[count - 1][count];
};

//! The terms that fit best solve matrix x terms = right. Only the upper triangle is filled.
struct normal_equations {
    per_term<per_term<std::complex<double>>> matrix;
    per_term<std::complex<double>> right;
};

//! How one symbol differs from the model. Powers are weighted sums over the subcarriers.
struct symbol_misfit {
    complex gain;
    float model_power;
    float centre_subcarrier; //!< Of the model's power,
    float spread_power;      //!< and that power's second moment about it.
    float ramp_rad;          //!< From one subcarrier to the next.
    float residual_power;    //!< What the gain leaves.
};

//! What a model leaves unexplained on each subcarrier, summed over the symbols.
struct subcarrier_misfit {
    per_subcarrier<float> power;
    split_spectrum along_mirrored;
};

//! Sets each symbol's `undo`, from its gain and the burst's clock.
void undo_gains_and_clock(known_burst& burst);

void sum_products(const known_burst& burst, spectrum_products& out);

//! The channel that fits best with the model's terms; interpolated at DC, 0 outside the band.
void update_channel(const spectrum_products& products, symbol_model& model);

normal_equations equations_for_terms(const spectrum_products& products, const symbol_model& model);

//! Writes one misfit for each symbol. In `sums`, each counts by its weight.
void compare(const known_burst& burst, const symbol_model& model, subcarrier_misfit& sums,
             symbol_misfit* misfits);

} // namespace gr::rffi::phy
