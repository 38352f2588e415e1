// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11be for a single user.
#include "he_fields.h"

namespace gr::rffi::phy {
namespace {

constexpr int first_eht_signal_symbol = 4;
constexpr int dual_carrier_mcs = 15; // MCS 0 on two carriers.

//! To lower the peak power, EHT-SIG negates every other point of its upper half (36.3.12.8.6).
void restore_signs(soft_bit* demapped, const modulation& scheme) {
    bool is_negated = false;
    for (int k = 1; k <= ht_edge; ++k) {
        if (scheme.plan().is_pilot(k))
            continue;
        if (is_negated)
            for (const int sign_bit : {0, scheme.bits_per_axis()})
                demapped[sign_bit * fft_size + k] *= -1;
        is_negated = !is_negated;
    }
}

//! Its common field and its first user's, which share a CRC.
std::optional<uint64_t> read_first_block(symbol_reader& reader, viterbi& decoder,
                                         const sample_view& samples, unsigned mcs_code) {
    constexpr int mcs_by_code[] = {0, 1, 3, 0};
    const modulation& scheme = *modulation::of(numerology::ht(1), mcs_by_code[mcs_code],
                                               channel_code::convolutional, mcs_code == 3);
    long_signal signal;
    for (int index = first_eht_signal_symbol; !signal.is_whole(); ++index) {
        soft_bit* demapped = read_signal_symbol(reader, samples, index, scheme);
        if (!scheme.is_dual_carrier())
            restore_signs(demapped, scheme);
        signal.append(demapped, scheme);
    }
    return signal.decode(decoder);
}

//! Tables 36-36 and 36-40.
void read_fields(header& h, uint64_t bits, int signal_symbols, bool is_punctured) {
    h.mcs = field(bits, 31, 4);
    h.dual_carrier = h.mcs == dual_carrier_mcs;
    h.beamformed = field(bits, 40, 1);
    h.ldpc = field(bits, 41, 1);
    if (field(bits, 36, 4))
        return refuse(h, refusal_reason::multi_stream);
    if (h.width_mhz > 80)
        return refuse(h, refusal_reason::wide);
    const modulation* scheme =
        modulation::of(numerology::eht(h.width_mhz / 20), h.dual_carrier ? 0 : h.mcs,
                       h.ldpc ? channel_code::ldpc : channel_code::convolutional, h.dual_carrier);
    if (!scheme || is_punctured)
        return refuse(h, refusal_reason::unsupported);
    constexpr int training_sizes[] = {2, 2, 4, 4}, guards_samples[] = {16, 32, 16, 64};
    const unsigned timing_code = field(bits, 4, 2);
    lay_out_he_data(h, *scheme,
                    {signal_symbols, training_sizes[timing_code], guards_samples[timing_code],
                     std::max<int>(1, 2 * field(bits, 6, 3)), field(bits, 10, 2),
                     bool(field(bits, 9, 1)), bool(field(bits, 12, 1))});
}

} // namespace

void read_eht_signal(header& h, symbol_reader& reader, viterbi& decoder,
                     const sample_view& samples) {
    long_signal universal;
    for (const int index : {2, 3})
        universal.append(read_signal_symbol(reader, samples, index), long_signal_scheme());
    const auto bits = h.later_signal_bits = universal.decode(decoder);
    if (!bits)
        return;
    // Table 36-28.
    if (const bool is_later_version = field(*bits, 0, 3); is_later_version)
        return refuse(h, refusal_reason::unsupported);
    h.width_mhz = 20 << std::min(field(*bits, 3, 3), 4u);
    if (field(*bits, 26, 2) != 1)
        return refuse(h, refusal_reason::multi_user);
    const unsigned mcs_code = field(*bits, 35, 2), symbol_count = field(*bits, 37, 5) + 1;
    if (mcs_code == 0 && symbol_count == 1) // It only sounds the channel.
        return refuse(h, refusal_reason::no_data);
    if (const auto block = read_first_block(reader, decoder, samples, mcs_code))
        read_fields(h, *block, first_eht_signal_symbol + symbol_count, field(*bits, 29, 5));
}

} // namespace gr::rffi::phy
