// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_decider.h"

namespace gr::rffi::phy::dsss {
namespace {

constexpr std::array<complex, 4> quarter_turns = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

// The carrier's loop, for each symbol. It averages over about 20.
constexpr float phase_gain = 0.08f, drift_gain = 0.002f / barker_chips;

//! A modulation's words at phase 0, in the order of the bits that they carry beside the phase.
struct codebook {
    int word_count;
    std::array<planar_array<word_table::max_words>, barker_chips> chips;
};

codebook make_codebook(modulation m) {
    if (symbol_chips(m) == barker_chips) {
        codebook book = {1, {}};
        for (int n = 0; n < barker_chips; ++n)
            book.chips[n].re[0] = barker[n];
        return book;
    }
    codebook book = {1 << (symbol_bits(m) - 2), {}};
    for (int word = 0; word < book.word_count; ++word) {
        // 16.3.6.6, in quarter turns.
        const auto bit = [&](int i) { return word >> i & 1; };
        const auto pair = [&](int i) { return 2 * bit(i) + bit(i + 1); };
        const auto [a, b, c] = m == modulation::cck_8_bits
                                   ? std::array{pair(0), pair(2), pair(4)}
                                   : std::array{2 * bit(0) + 1, 0, 2 * bit(1)};
        const std::array turns = {a + b + c, b + c, a + c, c + 2, a + b, b, a + 2, 0};
        for (int n = 0; n < cck_chips; ++n)
            book.chips[n].set(word, quarter_turns[turns[n] % 4]);
    }
    return book;
}

const codebook& codebook_of(modulation m) {
    static const std::array books = {
        make_codebook(modulation::dbpsk), make_codebook(modulation::dqpsk),
        make_codebook(modulation::cck_4_bits), make_codebook(modulation::cck_8_bits)};
    return books[static_cast<int>(m)];
}

//! The nearest multiple of 90 degrees, without a branch, which random data would defeat.
int quadrant(complex z) {
    const bool is_below_rising = z.real() > z.imag(), is_below_falling = z.real() < -z.imag();
    return 2 * is_below_falling + (is_below_rising == is_below_falling);
}

} // namespace

void symbol_decider::start() {
    d_carrier = 1;
    d_drift_rad_per_chip = d_misfit = d_worst_misfit = 0;
}

void symbol_decider::begin_field(modulation sent_as, const equalizer& forward) {
    const codebook& book = codebook_of(sent_as);
    d_sent_as = sent_as;
    d_symbol_count = 0;
    d_table.word_count = book.word_count;
    d_table.chip_count = symbol_chips(sent_as);
    d_table.echo_chips = forward.echo_chips();
    d_table.echo = {};
    for (int lag = 0; lag <= d_table.echo_chips; ++lag)
        d_table.echo.set(lag, forward.echo()[lag]);

    d_table.half_energy.fill(1e30f);
    std::fill_n(d_table.half_energy.begin(), book.word_count, 0);
    for (int n = 0; n < d_table.chip_count; ++n) {
        auto& chips = d_table.chips[n] = {};
        for (int lag = 0; lag <= std::min(n, d_table.echo_chips); ++lag) {
            const complex echo = d_table.echo[lag];
            for (int word = 0; word < book.word_count; ++word)
                chips.set(word, chips[word] + echo * book.chips[n - lag][word]);
        }
        for (int word = 0; word < book.word_count; ++word)
            d_table.half_energy[word] += std::norm(chips[word]) / 2;
    }
    if (d_table.chip_count != barker_chips)
        return;
    d_barker_echoes = {};
    for (size_t age = 1; age <= d_barker_echoes.size(); ++age)
        for (int n = 0; n < barker_chips; ++n)
            for (int chip = 0; chip < barker_chips; ++chip)
                if (const int lag = age * barker_chips + n - chip; lag <= d_table.echo_chips)
                    d_barker_echoes[age - 1] +=
                        barker[chip] * d_table.echo[lag] * conj(d_table.chips[n][0]);
}

complex symbol_decider::despread(planar equalized, planar sent) const {
    complex sum = 0;
    for (int n = 0; n < barker_chips; ++n)
        sum += equalized[n] * conj(d_table.chips[n][0]);
    sum *= conj(d_carrier);
    for (int age = d_barker_echoes.size(); age > 0; --age)
        sum -= d_barker_echoes[age - 1] * sent[-age * barker_chips];
    return sum;
}

void symbol_decider::decide(planar equalized, int byte_count, planar sent, uint8_t* bytes) {
    const codebook& book = codebook_of(d_sent_as);
    const int bit_count = symbol_bits(d_sent_as), chip_count = d_table.chip_count;
    const bool is_binary = d_sent_as == modulation::dbpsk, is_cck = chip_count == cck_chips;
    // A Barker symbol's phase is that of its first chip; a CCK symbol's, that of its last.
    int phase = quadrant(sent[is_cck && d_symbol_count > 0 ? -1 : -barker_chips]);

    std::fill_n(bytes, byte_count, 0);
    for (int bit = 0; bit < 8 * byte_count; bit += bit_count) {
        const auto [correlation, word] = is_cck ? nearest_word(equalized, d_carrier, sent, d_table)
                                                : word_match{despread(equalized, sent), 0};
        // After a short preamble's header, the two phases of DBPSK may be imaginary.
        const int new_phase =
            is_binary ? phase + 2 * ((correlation * conj(quarter_turns[phase])).real() < 0)
                      : quadrant(correlation);
        const int turn = (new_phase - phase + 2 * (is_cck & d_symbol_count++)) & 3;
        constexpr std::array<int, 4> gray_bits = {0b00, 0b10, 0b11, 0b01};
        bytes[bit / 8] |= (is_binary ? turn / 2 : gray_bits[turn] | word << 2) << bit % 8;

        phase = new_phase & 3;
        for (int n = 0; n < chip_count; ++n)
            sent.set(n, book.chips[n][word] * quarter_turns[phase]);
        const complex gain =
            correlation * conj(quarter_turns[phase]) * (0.5f / d_table.half_energy[word]);
        follow_carrier(gain.imag());
        d_misfit += (std::min(std::norm(gain - 1.0f), 2.0f) - d_misfit) / 4;
        d_worst_misfit = std::max(d_worst_misfit, d_misfit);
        sent = sent + chip_count;
        equalized = equalized + chip_count;
    }
}

void symbol_decider::follow_carrier(float error_rad) {
    error_rad = std::clamp(error_rad, -1.0f, 1.0f);
    d_drift_rad_per_chip += drift_gain * error_rad;
    d_carrier *= complex(1.5f - std::norm(d_carrier) / 2,
                         phase_gain * error_rad + d_drift_rad_per_chip * d_table.chip_count);
}

} // namespace gr::rffi::phy::dsss
