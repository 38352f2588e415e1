// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "data_decoder.h"
#include "phy/demodulator.h"
#include "phy/mac.h"
#include "phy/measure/frame_meter.h"
#include "tone_canceller.h"

namespace gr::rffi::phy {

//! The bursts that open with the training fields of 802.11a. An A-MPDU keeps what precedes a cut.
class ofdm_demodulator : public demodulator {
public:
    int header_samples() const override { return ht_long_training_field; }
    int64_t begin(const sample_view& samples, const detection& start) override;
    bool is_own_training(int64_t sample_index) const override;
    void finish(const sample_view& samples, const wide_view& wide, const cut& limit,
                received_burst& out) override;
    preamble_check check_preamble(const sample_view& samples,
                                  const frame_facts& facts) const override;
    int64_t first_identifying_sample(const frame_facts&) const override {
        return d_start + preamble_offset;
    }

private:
    std::optional<sample_view> retrain_without_tones(const sample_view& samples, int64_t end);
    void read_data(const sample_view& samples, const wide_view& wide, int64_t end,
                   received_burst& out);
    void measure(const sample_view& samples, received_burst& out);

    symbol_reader d_reader;
    tone_canceller d_canceller;
    data_decoder d_decoder;
    viterbi d_viterbi;
    frame_meter d_meter;
    int64_t d_start = 0;
    header d_header;
    bool d_suspects_tone = false;
    std::vector<mpdu_view> d_mpdus;
};

} // namespace gr::rffi::phy
