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
class dsss_demodulator : public searching_demodulator {
public:
    bool search(const stage_input& input) override { return d_search.advance(input); }
    std::optional<preamble> found() const override;
    int64_t search_position() const override { return d_search.position(); }
    int64_t first_unsearched() const override {
        return d_search.position() - dsss::preamble_search::lookbehind_samples;
    }
    void resume(bool is_taken) override;
    //! So it is in a broadcast from an address that begins with a0:f3.
    bool carries_found(const sample_view& samples) override;

    int header_samples() const override;
    int64_t begin(const sample_view& samples, const detection& start) override;
    bool is_own_training(int64_t) const override { return false; }
    void finish(const sample_view& samples, const wide_view&, const cut& limit,
                received_burst& out) override;
    preamble_check check_preamble(const sample_view& samples,
                                  const frame_facts& facts) const override;
    //! Its end, since a squelch may have cut off its start.
    int64_t first_identifying_sample(const frame_facts& facts) const override {
        return facts.sample_index + facts.sample_count - preamble_samples;
    }

private:
    int preamble_chips() const { return d_arrival.sent.symbol_count() * dsss::barker_chips; }
    int training_chip() const;
    int64_t claimed_end() const;
    planar chips();
    void reserve_chips(int count);

    void train(const sample_view& samples);
    void begin_field(const dsss::field& next);
    void read_block(const sample_view& samples);
    void end_field(const sample_view& samples, uint8_t* bytes);
    dsss::chip_clock clock() const;
    void follow_clock(int first_chip, int count);

    dsss::preamble_search d_search;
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
