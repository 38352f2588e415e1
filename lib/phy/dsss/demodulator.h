// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "frame_meter.h"
#include "search.h"
#include "symbol_decider.h"

#include "phy/demodulator.h"
#include "phy/trend_filter.h"

#include <vector>

namespace gr::rffi::phy {

//! 802.11b at 1, 2, 5.5 and 11 Mb/s.
class dsss_demodulator : public demodulator {
public:
    //! Says what the search knows of the burst that `begin` will be given next.
    void expect(const dsss::arrival& found) { d_arrival = found; }

    /*!
     * Whether that preamble is only a part of this burst's payload, as in a broadcast from an
     * address that begins with a0:f3. Comes after `begin`, with the samples up to `overrun_samples`
     * past it.
     */
    bool carries(const sample_view& samples, const dsss::arrival& other);

    int header_samples() const override;
    int64_t begin(const sample_view& samples, const detection& start) override;
    bool is_own_training(int64_t) const override { return false; }
    void finish(const sample_view& samples, const cut& limit, received_burst& out) override;
    preamble_check check_preamble(const sample_view& samples,
                                  const frame_facts& facts) const override;

private:
    int preamble_chips() const { return d_arrival.sent.symbol_count() * dsss::barker_chips; }
    int training_chip() const;
    int64_t claimed_end() const;
    dsss::planar chips();
    void reserve_chips(int count);

    void train(const sample_view& samples);
    void begin_field(const dsss::field& next);
    void read_block(const sample_view& samples);
    void end_field(const sample_view& samples, uint8_t* bytes);
    dsss::chip_clock clock() const;
    void follow_clock(int first_chip, int count);

    dsss::arrival d_arrival{};
    dsss::channel d_channel{};
    dsss::chip_response d_slope;
    bool d_is_off_channel = false;
    std::optional<dsss::field> d_psdu;

    // How far the burst has been read.
    std::vector<float> d_chips_re, d_chips_im;
    int d_chip_count = 0;
    dsss::field d_field{};
    std::array<uint8_t, dsss::max_psdu_bytes> d_bytes; //!< Of that field, still scrambled.
    int d_bytes_read = 0;
    uint8_t d_last_byte = 0;
    trend_filter d_delay; //!< In samples, against the channel estimate,
    int d_delay_chip = 0; //!< at this chip.

    dsss::chip_sampler d_sampler;
    dsss::equalizer d_equalizer;
    dsss::symbol_decider d_decider;
    dsss::frame_meter d_meter;
    dsss::half_chips d_received, d_expected, d_expected_slope;
};

} // namespace gr::rffi::phy
