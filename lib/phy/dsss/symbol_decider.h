// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "equalizer.h"

namespace gr::rffi::phy::dsss {

//! Decides equalised symbols one by one, taking out the earlier ones' echoes, and follows the
//! carrier.
class symbol_decider {
public:
    //! Begins a burst's header, at the phase of the channel estimate.
    void start();
    void begin_field(modulation sent_as, const equalizer& forward);

    /*!
     * Decides the field's next bytes, which are still scrambled, and writes their chips to `sent`.
     * The chips before `sent` must be there, up to three Barker symbols of them.
     */
    void decide(planar equalized, int byte_count, planar sent, uint8_t* bytes);

    //! Whether, since `start`, a run of symbols has been far from any that could have been sent.
    bool has_lost_symbols() const { return d_worst_misfit > 0.55f; }

private:
    complex despread(planar equalized, planar sent) const;
    void follow_carrier(float error_rad);

    modulation d_sent_as{};
    word_table d_table{};
    std::array<complex, 3> d_barker_echoes; //!< What the last symbols leave in a despread one.
    int d_symbol_count = 0;
    complex d_carrier;
    float d_misfit = 0, d_worst_misfit = 0; //!< Over a few symbols, relative to their energy.
    float d_drift_rad_per_chip = 0;
};

} // namespace gr::rffi::phy::dsss
