// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "code_inverter.h"
#include "header.h"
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
    void finish(const sample_view& samples, const cut& limit, received_burst& out) override;
    preamble_check check_preamble(const sample_view& samples,
                                  const frame_facts& facts) const override;

private:
    std::optional<sample_view> retrain_without_tones(const sample_view& samples, int64_t end);
    void read_data(const sample_view& samples, int symbol_count, received_burst& out);
    void measure(const sample_view& samples, received_burst& out);

    symbol_reader d_reader;
    tone_canceller d_canceller;
    code_inverter d_inverter;
    viterbi d_viterbi;
    frame_meter d_meter;
    int64_t d_start = 0;
    header d_header;
    bool d_suspects_tone = false;
    std::vector<soft_bit> d_soft_bits;
    std::vector<uint8_t> d_scrambled; // SERVICE and the PSDU, as they were sent.
    std::vector<mpdu_view> d_mpdus;
};

} // namespace gr::rffi::phy
