// SPDX-License-Identifier: GPL-3.0-or-later
#include "numerology.h"

#include "he_training.h"

#include <algorithm>

namespace gr::rffi::phy {
namespace {

constexpr int polarity_period = 127;

// The scrambler's output from the all-ones state (17.3.5.10).
constexpr auto is_negated = [] {
    std::array<bool, polarity_period> bits{};
    for (int n = 0; n < polarity_period; ++n)
        bits[n] = (n < 7 || bits[n - 7]) != (n < 4 || bits[n - 4]);
    return bits;
}();

std::vector<int> range(int first, int last) {
    std::vector<int> values;
    for (int k = first; k <= last; ++k)
        values.push_back(k);
    return values;
}

std::vector<int> both_sides(std::vector<int> upper) {
    std::vector<int> all;
    std::transform(upper.rbegin(), upper.rend(), std::back_inserter(all), std::negate());
    all.insert(all.end(), upper.begin(), upper.end());
    return all;
}

// The legacy training symbol with a + at DC, of which the wider ones are built (21.3.8.3.5).
#define LOWER "++--++-+-++++++--++-+-++++"
#define UPPER "+--++-+-+-----++--+-+-++++"
#define BLOCK LOWER "+" UPPER
#define TWO_BLOCKS BLOCK "---++-+-++-" BLOCK
constexpr std::string_view legacy_training = LOWER UPPER;
constexpr std::string_view training_20_mhz = "++" LOWER UPPER "--";
constexpr std::string_view training_40_mhz = BLOCK "---+"
                                                   "-++-" BLOCK;
constexpr std::string_view training_80_mhz = TWO_BLOCKS "+-+-"
                                                        "+--+" TWO_BLOCKS;

constexpr int he_window_samples = 256;

} // namespace

pilot_pattern::pilot_pattern(std::string_view signs, bool rotates)
    : d_rotations(rotates ? signs.size() : 1) {
    for (size_t i = 0; i < d_by_polarity[0].size(); ++i) {
        d_by_polarity[0][i] = signs[i % signs.size()] == '+' ? 1 : -1;
        d_by_polarity[1][i] = -d_by_polarity[0][i];
    }
}

pilot_values pilot_pattern::operator()(int first_index, int symbol) const {
    const bool polarity = is_negated[(first_index + symbol) % polarity_period];
    return &d_by_polarity[polarity][d_rotations == 1 ? 0 : symbol % d_rotations];
}

bool numerology::is_pilot(int subcarrier) const {
    return std::binary_search(pilots.begin(), pilots.end(), subcarrier);
}

// clang-format off
const numerology& numerology::legacy() {
    static const numerology plan = {
        1, 64, both_sides(range(1, legacy_edge)), both_sides({7, 21}), pilot_pattern("+++-", false),
        {16, 0, 0}, {}, {legacy_training}};
    return plan;
}

// Table 21-5, 21.3.10.8 and 21.3.10.10.
const numerology& numerology::ht(int width) {
    static const numerology plans[] = {
        {1, 64, both_sides(range(1, ht_edge)), both_sides({7, 21}), pilot_pattern("+++-"),
         {13, 4, 0}, {13, 0, 0}, {training_20_mhz}},
        {2, 64, both_sides(range(2, 58)), both_sides({11, 25, 53}), pilot_pattern("+++--+"),
         {18, 6, 0}, {}, {training_40_mhz}, 0, {0, 1}},
        {4, 64, both_sides(range(2, 122)), both_sides({11, 39, 75, 103}), pilot_pattern("+++--+++"),
         {26, 9, 0}, {}, {training_80_mhz}, -64, -1}};
    return plans[width / 2];
}

// 27.3.2.2, 27.3.12.8, 27.3.12.10 and 27.3.12.13.
const numerology& numerology::he(int width) {
    static const pilot_pattern pattern("+++--+++");
    static const numerology plans[] = {
        {1, he_window_samples, both_sides(range(2, 122)), both_sides({22, 48, 90, 116}),
         pattern, {26, 9, 60}, {13, 9, 30}, he_training_20_mhz},
        {2, he_window_samples, both_sides(range(3, 244)),
         both_sides({10, 36, 78, 104, 144, 170, 212, 238}),
         pattern, {0, 12, 120}, {0, 9, 60}, he_training_40_mhz},
        {4, he_window_samples, both_sides(range(3, 500)),
         both_sides({24, 92, 158, 226, 266, 334, 400, 468}),
         pattern, {0, 20, 240}, {0, 14, 120}, he_training_80_mhz}};
    return plans[width / 2];
}

const numerology& numerology::he_upper_half() {
    const auto last = [](int size, int count) {
        return he_training_20_mhz[size].substr(he_training_20_mhz[size].size() - count);
    };
    static const numerology plan = {
        1, he_window_samples, range(17, 122), {22, 48, 90, 116}, pilot_pattern("+++-"),
        {17, 6, 24}, {17, 3, 12}, {last(0, 106), last(1, 53), last(2, 26)}};
    return plan;
}
// clang-format on

// Only the inner pilots of 80 MHz have moved (36.3.13.11).
const numerology& numerology::eht(int width) {
    static const numerology widest = [] {
        numerology plan = he(4);
        plan.pilots = both_sides({18, 86, 152, 220, 266, 334, 400, 468});
        return plan;
    }();
    return width == 4 ? widest : he(width);
}

} // namespace gr::rffi::phy
