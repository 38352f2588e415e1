// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "rebuild.h"
#include "trends.h"

#include "phy/ofdm/data_decoder.h"

#include <gnuradio/rffi/measurements.h>

namespace gr::rffi::phy {

//! What the receiver has learnt of an OFDM burst by decoding it.
struct decoded_burst {
    int64_t start;
    const header& layout;
    sent_data data; //!< It has fewer symbols than the layout, if the burst was cut.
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

    //! Whether `measure` can take such a burst: one stream on the subcarriers of the legacy fields.
    static bool rebuilds_data(const header& h) {
        return h.scheme->plan().is_like_legacy() && !h.stbc;
    }

    //! For any other with a good later signal field: the fields that open it and, unless it was
    //! refused, the carrier and clock by its data's pilots.
    measurements measure_opening(const sample_view& samples, const decoded_burst& burst,
                                 const pilot_trace& pilots);

private:
    split_spectrum& add_symbol(int offset);
    void add_legacy_fields(const header& h, bool has_transient);
    //! The n-th symbol of a signal field, which is the `index`-th after the legacy training.
    split_spectrum& add_signal(uint64_t bits, int symbol, const modulation& scheme, int index);
    void add_later_signal(const header& h);
    void add_data(const decoded_burst& burst);
    measurements fit(const sample_view& samples, const decoded_burst& burst, bool has_transient);
    void report_pilots(const pilot_trace& pilots, float cfo_rad_per_sample, float clock_error,
                       measurements& out);
    void trace_gain(int settled_offset);

    known_burst d_known;
    std::vector<gain_point> d_points;
};

} // namespace gr::rffi::phy
