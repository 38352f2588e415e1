// SPDX-License-Identifier: GPL-3.0-or-later
#include "search.h"

#include "phy/demodulator.h"

#include <numeric>

namespace gr::rffi::phy::dsss {
namespace {

constexpr int glance_symbols = 12;
constexpr int glance_samples = (glance_symbols + 1) * barker_samples;
// Over the profile's mean. Noise gets there once in 200 glances; a frame at -4 dB reaches 3.5.
constexpr float min_peak = 2.2f;
// The share of the profile in the rake's reach, for echoes that leave no such peak.
constexpr float min_raked_share = 0.54f;
constexpr int peak_finger = 3;

// The SFD and this much of SYNC must match. One wrong bit descrambles to three.
constexpr int matched_bits = 16 + 36, max_wrong_bits = 3;
constexpr int scrambler_bits = 7, known_bits = matched_bits + scrambler_bits;

// A glance answers for the SFDs that end from a header's length before it, for a little more than a
// stride.
constexpr int earliest_end_symbols = 27;
constexpr int end_symbols = preamble_search::stride_samples / barker_samples + 4;
constexpr int lead_symbols = known_bits + 4, window_symbols = lead_symbols + end_symbols;
static_assert((end_symbols - earliest_end_symbols + 2) * barker_samples +
                  demodulator::overrun_samples <=
              preamble_search::lookahead_samples);
static_assert((earliest_end_symbols + long_preamble_symbols + 4) * barker_samples <=
              preamble_search::lookbehind_samples);

struct window {
    std::array<complex, window_symbols * rake_fingers> fingers{};
    //! From the symbol before to each, of a size about 1.
    std::array<complex, window_symbols> turns{};

    complex peak(int symbol) const { return fingers[symbol * rake_fingers + peak_finger]; }
};

//! Among the lowest `count` bits, or more than `limit` if there are more. Few are wanted, and so
//! this beats a count without the processor's own instruction.
template <int limit>
int count_ones(uint64_t bits, int count) {
    int ones = 0;
    bits <<= 64 - count;
    for (int i = 0; i <= limit; ++i, bits &= bits - 1)
        ones += bits != 0;
    return ones;
}

rake finger_weights(const delay_profile& profile, int peak) {
    const float mean = std::reduce(profile.begin(), profile.end()) / barker_samples;
    rake weights;
    for (int finger = 0; finger < rake_fingers; ++finger) {
        const float power =
            profile[(peak + finger - peak_finger + barker_samples) % barker_samples];
        weights[finger] = std::max(0.0f, power - mean) / profile[peak];
    }
    return weights;
}

void fill(window& w, const sample_view& samples, int64_t first_finger, const rake& weights) {
    const auto symbols_to = [&](int64_t index) {
        return int(std::clamp<int64_t>((index - first_finger) / barker_samples, 0, window_symbols));
    };
    const int first = symbols_to(samples.begin + barker_samples - 1);
    const int last = symbols_to(samples.end - rake_fingers);
    if (first + 1 >= last)
        return;
    complex* const fingers = &w.fingers[first * rake_fingers];
    despread(samples.at(first_finger + first * barker_samples), last - first, fingers);
    rake_turns(fingers, last - first - 1, weights, &w.turns[first + 1]);
    for (complex& turn : w.turns) {
        const float size = std::abs(turn.real()) + std::abs(turn.imag());
        turn = std::isnormal(size) ? turn * (1 / size) : 0;
    }
}

struct delimiter {
    int last_symbol;
    bool is_short;
    uint64_t sent; //!< The bits up to there, latest lowest.
};

std::optional<delimiter> find_delimiter(const window& w) {
    std::optional<delimiter> best;
    int fewest_wrong = max_wrong_bits + 1;
    // The turn of a 0, which the CFO sets. It may as well settle on that of a 1, inverting all
    // bits.
    complex zero_turn = 1e-3f;
    uint64_t bits = 0;
    for (int symbol = 0; symbol < window_symbols; ++symbol) {
        const complex turn = w.turns[symbol];
        const float side = (turn * std::conj(zero_turn)).real();
        zero_turn = 0.8f * zero_turn + std::copysign(1.0f, side) * turn;
        bits = bits << 1 | std::signbit(side);
        if (symbol < lead_symbols)
            continue;
        for (const bool is_short : {false, true}) {
            const uint64_t unlike =
                bits ^ bits >> 4 ^ bits >> 7 ^ preamble { is_short, 0 }.plain_ending();
            for (const uint64_t inversion : {uint64_t{0}, ~uint64_t{0}})
                if (const int wrong = count_ones<max_wrong_bits>(unlike ^ inversion, matched_bits);
                    wrong < fewest_wrong) {
                    fewest_wrong = wrong;
                    best = {symbol, is_short, bits ^ inversion};
                }
        }
    }
    return best;
}

//! The preamble whose last bits are nearest to those read, which it corrects.
preamble nearest_preamble(delimiter& found) {
    using endings = std::array<uint64_t, 1 << scrambler_bits>;
    static const auto by_seed = [] {
        std::array<endings, 2> table;
        for (const bool is_short : {false, true})
            for (uint8_t seed = 0; seed < endings().size(); ++seed)
                table[is_short][seed] = preamble{is_short, seed}.send([](bool) {});
        return table;
    }();
    const endings& sent = by_seed[found.is_short];
    const uint64_t* nearest = sent.data();
    int fewest_wrong = known_bits;
    for (const uint64_t& ending : sent)
        if (const int wrong = count_ones<7>(ending ^ found.sent, known_bits);
            wrong < fewest_wrong) {
            fewest_wrong = wrong;
            nearest = &ending;
        }
    found.sent = *nearest;
    return {found.is_short, uint8_t(nearest - sent.data())};
}

//! From one symbol to the next, and then over ever longer lags.
float cfo_rad_per_symbol(const window& w, const delimiter& found) {
    std::array<complex, known_bits> carrier;
    complex turn = 0;
    float sign = 1;
    for (int age = 0; age < known_bits; ++age) {
        const float flip = 1 - 2 * float(found.sent >> age & 1);
        carrier[age] = sign * w.peak(found.last_symbol - age);
        turn += flip * w.turns[found.last_symbol - age];
        sign *= flip;
    }
    float cfo = std::arg(turn);
    for (const int lag : {8, 38}) {
        turn = std::inner_product(carrier.begin(), carrier.end() - lag, carrier.begin() + lag,
                                  complex(), std::plus(),
                                  [](complex late, complex early) { return late * conj(early); });
        cfo += std::arg(turn * std::polar(1.0f, -cfo * lag)) / lag;
    }
    return cfo;
}

} // namespace

bool preamble_search::advance(const stage_input& input) {
    while (!d_found && d_position <= input.next->sample_index) {
        if (!input.reaches(d_position))
            return false;
        if (shows_barker_symbols(input.samples)) {
            if (!input.reaches(d_position + lookahead_samples))
                return false;
            d_found = find_preamble(input.samples);
        }
        if (!d_found)
            resume();
    }
    return true;
}

void preamble_search::resume() {
    d_found.reset();
    d_position += stride_samples;
}

bool preamble_search::shows_barker_symbols(const sample_view& samples) {
    if (!samples.holds(d_position - glance_samples, glance_samples))
        return false;
    const int64_t next_end = d_position + stride_samples;
    samples.slice(next_end - glance_samples, next_end).prefetch();
    d_profile = despread_power(samples.at(d_position - glance_samples), glance_symbols);
    float raked = std::reduce(d_profile.end() - rake_fingers, d_profile.end());
    float most_raked = 0, peak = 0, total = 0;
    for (int n = 0; n < barker_samples; ++n) {
        raked += d_profile[n] - d_profile[(n + barker_samples - rake_fingers) % barker_samples];
        most_raked = std::max(most_raked, raked);
        peak = std::max(peak, d_profile[n]);
        total += d_profile[n];
    }
    return peak > min_peak / barker_samples * total || most_raked > min_raked_share * total;
}

std::optional<arrival> preamble_search::find_preamble(const sample_view& samples) {
    const int peak = std::max_element(d_profile.begin(), d_profile.end()) - d_profile.begin();
    const int64_t first_symbol =
        d_position + peak - (earliest_end_symbols + 1 + lead_symbols) * barker_samples;
    window w;
    fill(w, samples, first_symbol - peak_finger, finger_weights(d_profile, peak));
    auto found = find_delimiter(w);
    if (!found)
        return {};
    const int64_t end = first_symbol + (found->last_symbol + 1) * barker_samples;
    if (end < d_last_delimiter_end + known_bits * barker_samples)
        return {};
    const preamble sent = nearest_preamble(*found);
    const float cfo = cfo_rad_per_symbol(w, *found) / barker_samples;
    const int64_t start = end - sent.symbol_count() * barker_samples;
    // As with OFDM, the input may lack a burst's first few samples, but no more.
    if (!std::isfinite(cfo) || start < -preamble_offset)
        return {};
    d_last_delimiter_end = end;
    return arrival{start, cfo, sent};
}

} // namespace gr::rffi::phy::dsss
