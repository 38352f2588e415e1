// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel.h"
#include "turn_on.h"

#include "phy/cholesky.h"
#include "phy/measure/trends.h"
#include "phy/trend_filter.h"

#include <gnuradio/rffi/measurements.h>

namespace gr::rffi::phy::dsss {

//! All that the receiver has learnt of an 802.11b burst by decoding it.
struct decoded_burst {
    chip_clock clock;
    const channel& path;
    const chip_response& slope; //!< Of the path's response.
    planar chips;               //!< With zeros before the first.
    int chip_count;
    int binary_chips;  //!< So many of the first are DBPSK, and so their own mirror image.
    int training_chip; //!< From here, the channel was learnt.

    bool shows_image() const { return binary_chips < chip_count; }
};

/*!
 * Measures one burst at a time against the waveform that its chips c make. It fits
 *
 *   received = z + r conj(z) + dc,   z = carrier x response * (c + a conj(c) + b)
 *
 * by least squares, with a free gain and delay in each stretch of 16 us.
 */
class frame_meter {
public:
    //! All NaN if the samples do not fit at all.
    measurements measure(const sample_view& samples, chip_sampler& sampler,
                         const decoded_burst& burst);

private:
    enum term { image, leak, receiver_image, receiver_dc, term_count };
    static constexpr int stretch_chips = burst_start::chip_count;

    struct fit {
        cholesky<term_count> equations;
        cholesky<term_count>::vector terms;
        float noise; //!< In each half chip, as it would be if it were white.

        complex operator[](term i) const { return complex(terms[i]); }
    };

    struct traced_gain {
        int offset;
        complex gain;
        complex gain_of_image; //!< What a receiver's image of 1 adds to it.
        float energy;
    };

    void start(const chip_sampler& sampler, const decoded_burst& burst);
    void shape_terms(int count, complex gain, complex rotation);
    void trace_gain(int stretch, int count, complex gain);
    void add_to_fit(int stretch, int count);
    fit solve_fit(const decoded_burst& burst) const;
    void settle_points(const decoded_burst& burst, const fit& found);
    void report_terms(const chip_sampler& sampler, const decoded_burst& burst, const fit& found,
                      measurements& out) const;
    void measure_turn_on(const sample_view& samples, chip_sampler& sampler,
                         const decoded_burst& burst, const fit& found, measurements& out);

    int d_lag = 0; //!< In chips: a stretch begins when its first chip has mostly arrived.
    half_chips d_received, d_expected, d_slope, d_unmirrored;
    std::array<half_chips, term_count> d_shapes;
    half_chips d_rotation;   //!< What the sampler makes of DC, from the start of a stretch.
    complex d_trained_image; //!< The share of the receiver's image that the response took up.

    // Sums over the stretches.
    cholesky<term_count>::matrix d_products;
    cholesky<term_count>::vector d_correlations;
    double d_energy = 0;
    int d_spare_count = 0;
    float d_image_energy = 0, d_image_energy_as_gain = 0;
    std::vector<traced_gain> d_traced;
    std::vector<gain_point> d_points;
    trend_filter d_delay;
    double d_delay_offset = 0;
};

} // namespace gr::rffi::phy::dsss
