// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "rebuild.h"
#include "trends.h"

#include "phy/ofdm/header.h"

#include <gnuradio/rffi/measurements.h>

namespace gr::rffi::phy {

//! What the receiver has learnt of an OFDM burst by decoding it.
struct decoded_burst {
    int64_t start;
    const header& layout;
    //! The data field as it went into the encoder, and `rebuild_overrun_bytes` more.
    const uint8_t* data_bits;
    int symbol_count; //!< Of that field. Fewer than the layout's, if the burst was cut.
    float cfo_rad_per_sample;
    float clock_error; //!< By what share the transmitter's sampling clock is fast.
    float snr;
};

//! Measures one burst at a time against the waveform that its bits make.
class frame_meter {
public:
    //! Samples before a burst that show the receiver's DC, if the view holds them.
    static constexpr int lead_samples = 160;
    //! No later data symbol is looked at.
    static constexpr int max_data_symbols = 128;

    //! Symbols that the view lacks, or that are not finite, are left out. All NaN if too few
    //! remain.
    measurements measure(const sample_view& samples, const decoded_burst& burst);

private:
    void choose_symbols(const decoded_burst& burst, bool has_transient);
    void trace_gain(int settled_offset);

    known_burst d_known;
    std::vector<gain_point> d_points;
};

} // namespace gr::rffi::phy
