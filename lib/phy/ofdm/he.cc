// SPDX-License-Identifier: GPL-3.0-or-later
// 802.11ax for a single user, with or without extended range.
#include "he_fields.h"

namespace gr::rffi::phy {
namespace {

constexpr int highest_mcs = 11;

bool is_quadrature(const soft_bit* demapped) {
    int excess = 0;
    for (const int k : numerology::legacy().subcarriers)
        if (const int bin = k & (fft_size - 1); !numerology::legacy().is_pilot(k))
            excess += std::abs(demapped[fft_size + bin]) - std::abs(demapped[bin]);
    return excess > 0;
}

//! Table 27-18.
void read_fields(header& h, uint64_t bits) {
    const unsigned width_code = field(bits, 19, 2), timing_code = field(bits, 21, 2);
    const bool has_midambles = field(bits, 41, 1);
    const int width = h.extended_range ? 1 : 1 << width_code;
    h.width_mhz = 20 * width;
    h.upper_half = h.extended_range && width_code;
    h.mcs = field(bits, 3, 4);
    h.dual_carrier = field(bits, 7, 1);
    h.ldpc = field(bits, 33, 1);
    h.stbc = field(bits, 35, 1);
    h.beamformed = field(bits, 36, 1);

    constexpr int training_sizes[] = {1, 2, 2, 4}, guards_samples[] = {16, 16, 32, 64};
    int guard_samples = guards_samples[timing_code];
    if (timing_code == 3 && h.dual_carrier && h.stbc) { // The two exclude each other, and so say:
        guard_samples = long_guard_samples;
        h.dual_carrier = h.stbc = false;
    }
    if (field(bits, 23, has_midambles ? 2 : 3) > h.stbc)
        return refuse(h, refusal_reason::multi_stream);
    if (width > 4)
        return refuse(h, refusal_reason::wide);
    const numerology& plan = h.upper_half ? numerology::he_upper_half() : numerology::he(width);
    const modulation* scheme = modulation::of(
        plan, h.mcs, h.ldpc ? channel_code::ldpc : channel_code::convolutional, h.dual_carrier);
    if (!scheme || h.mcs > highest_mcs || has_midambles)
        return refuse(h, refusal_reason::unsupported);
    lay_out_he_data(h, *scheme,
                    {h.extended_range ? 6 : 4, training_sizes[timing_code], guard_samples,
                     1 + h.stbc, field(bits, 37, 2), bool(field(bits, 34, 1)),
                     bool(field(bits, 39, 1))});
}

} // namespace

void read_he_signal(header& h, symbol_reader& reader, viterbi& decoder,
                    const sample_view& samples) {
    // This length is that of extended range, whose next symbol but one is turned, and of several
    // users (27.3.11.5).
    const bool has_other_length = field(h.signal_bits, 5, 12) % 3 == 2;
    long_signal signal;
    signal.append(read_signal_symbol(reader, samples, 2), long_signal_scheme());
    const soft_bit* second = read_signal_symbol(reader, samples, 3);
    h.extended_range = has_other_length && is_quadrature(second);
    if (h.extended_range) {
        signal.repeat(second + fft_size);
        signal.append(read_signal_symbol(reader, samples, 4), long_signal_scheme());
        signal.repeat(read_signal_symbol(reader, samples, 5));
    } else {
        signal.append(second, long_signal_scheme());
    }
    const auto bits = h.later_signal_bits = signal.decode(decoder);
    if (!bits)
        return;
    const bool answers_trigger = !field(*bits, 0, 1);
    if (h.extended_range || !(has_other_length || answers_trigger))
        return read_fields(h, *bits);
    const unsigned width_code = has_other_length ? field(*bits, 15, 3) : field(*bits, 24, 2);
    h.width_mhz = width_code < 4 ? 20 << width_code : width_code < 6 ? 80 : 160; // Or punctured.
    refuse(h, refusal_reason::multi_user);
}

} // namespace gr::rffi::phy
