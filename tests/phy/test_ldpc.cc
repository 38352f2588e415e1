// SPDX-License-Identifier: GPL-3.0-or-later
#include "phy/ofdm/ldpc.h"
#include "phy/ofdm/ldpc_code.h"

#include "kernel_checks.h"

#include <algorithm>

using namespace gr::rffi::phy;

namespace {

soft_bit with_noise(soft_bit sent, float noise_share) {
    const float received = 12 * ((sent > 0 ? 1 : -1) + noise_share * gaussian());
    return std::clamp<int>(std::lround(received), -max_soft_bit, max_soft_bit);
}

//! The noise at which a code begins to lose words.
float threshold(int code_period) {
    return code_period == 1 ? 0.8 : code_period == 2 ? 0.65 : code_period == 3 ? 0.58 : 0.5;
}

ldpc_word random_codeword(const ldpc_code& code) {
    ldpc_word word{};
    std::generate_n(word.begin(), code.data_bits(), [] { return generator() % 2 ? 1 : -1; });
    add_parity(code, word);
    return word;
}

template <typename Check>
void for_every_code(Check check) {
    for (const int codeword_bits : {648, 1296, 1944})
        for (const int code_period : {1, 2, 3, 5})
            BOOST_TEST_CONTEXT(codeword_bits << " bits, period " << code_period) {
                check(ldpc_code::of(codeword_bits, code_period), code_period);
            }
}

} // namespace

BOOST_AUTO_TEST_CASE(ldpc_codewords_pass_every_check) {
    on_every_target([] {
        for_every_code([](const ldpc_code& code, int) {
            const ldpc_word word = random_codeword(code);
            const int size = code.block_bits;
            int failed_checks = 0, edges = 0;
            for (const auto& layer : code.layers) {
                edges += layer.size();
                for (int n = 0; n < size; ++n) {
                    bool parity = false;
                    for (const auto& [block, shift] : layer)
                        parity ^= word[block * size + (n + shift) % size] > 0;
                    failed_checks += parity;
                }
            }
            BOOST_TEST(failed_checks == 0);
            BOOST_TEST(edges <= ldpc_code::max_edges);
            ldpc_word plain = word;
            add_parity_reference(code, plain);
            BOOST_TEST(std::equal(&word[0], &word[code.codeword_bits()], plain.begin()));
        });
    });
}

BOOST_AUTO_TEST_CASE(ldpc_decoder_matches_reference) {
    on_every_target([] {
        for_every_code([](const ldpc_code& code, int code_period) {
            for (const float severity : {0.0, 0.85, 1.05, 1.5}) {
                ldpc_word fast = random_codeword(code);
                for (soft_bit& bit : fast)
                    bit = with_noise(bit, severity * threshold(code_period));
                std::fill_n(&fast[code.codeword_bits() - 10], 10, 0);
                ldpc_word plain = fast;
                const bool is_corrected = correct(code, fast);
                BOOST_TEST(is_corrected == correct_reference(code, plain));
                BOOST_TEST(std::equal(&fast[0], &fast[code.data_bits()], plain.begin()));
                if (severity != 1.05f)
                    BOOST_TEST(is_corrected == (severity < 1));
            }
        });
    });
}

BOOST_AUTO_TEST_CASE(ldpc_layouts_of_other_transmitters) {
    struct example {
        int period, data, coded, extended, count, length, shortened, punctured, repeated;
    };
    for (const example e : {example{1, 288, 624, 624, 1, 648, 36, 0, 12},
                            example{1, 828, 1656, 1872, 1, 1944, 144, 0, 72},
                            example{5, 600, 720, 1080, 1, 1296, 480, 0, 264},
                            example{1, 2460, 4920, 5160, 3, 1944, 456, 216, 0},
                            example{5, 132656, 159200, 159200, 82, 1944, 184, 24, 0}}) {
        ldpc_layout layout(e.period, e.data, e.coded);
        BOOST_TEST(layout.needs_extension() == (e.extended > e.coded));
        layout.extend_to(e.extended);
        BOOST_TEST(layout.codeword_count() == e.count);
        BOOST_TEST(layout.codeword_bits() == e.length);
        BOOST_TEST(layout.shortened_bits() == e.shortened);
        BOOST_TEST(layout.punctured_bits() == e.punctured);
        BOOST_TEST(layout.repeated_bits() == e.repeated);
    }
}

BOOST_AUTO_TEST_CASE(ldpc_frames_of_any_length_survive_noise) {
    generator.seed(1);
    for (const int period : {1, 2, 3, 5})
        for (int data_bits = 17; data_bits < 7000; data_bits += 1 + data_bits / 20) {
            constexpr int symbol_bits = 312;
            const int symbols = (data_bits - 1) / (symbol_bits * period / (period + 1)) + 1;
            ldpc_layout layout(period, data_bits, symbols * symbol_bits);
            layout.extend_to((symbols + layout.needs_extension()) * symbol_bits);

            std::vector<uint8_t> sent((data_bits + 7) / 8), received(sent.size(), 0xFF);
            std::generate(sent.begin(), sent.end(), std::ref(generator));
            sent.back() >>= 8 * sent.size() - data_bits;
            std::vector<soft_bit> soft(layout.coded_bits());
            ldpc_encode(layout, sent.data(), soft.data());
            BOOST_TEST(std::count(soft.begin(), soft.end(), 0) == 0);
            for (soft_bit& bit : soft)
                bit = with_noise(bit, 0.75 * threshold(period));
            BOOST_TEST(ldpc_decode(layout, soft.data(), received.data()) == 0);
            BOOST_TEST(received == sent);
        }
}
