// SPDX-License-Identifier: GPL-3.0-or-later
// The kernels of lib/phy/dsss against plain references.
#include "kernel_checks.h"

#include "phy/dsss/kernels.h"

using namespace gr::rffi::phy;
using namespace gr::rffi::phy::dsss;

namespace {

template <int size>
planar_array<size> planar_noise() {
    planar_array<size> out;
    for (int n = 0; n < size; ++n)
        out.set(n, {gaussian(), gaussian()});
    return out;
}

exact despread_at(const complex* samples) {
    exact sum;
    for (size_t i = 0; i < despread_added.size(); ++i)
        sum += exact(samples[despread_added[i]]) - exact(samples[despread_subtracted[i]]);
    return sum;
}

} // namespace

BOOST_AUTO_TEST_SUITE(dsss_kernels)

BOOST_AUTO_TEST_CASE(despreading) {
    on_every_target([] {
        constexpr int symbols = 6;
        const auto samples = noise<std::array<complex, (symbols + 1) * barker_samples>>();
        const delay_profile profile = despread_power(samples.data(), symbols);
        for (int delay = 0; delay < barker_samples; ++delay) {
            double power = 0;
            for (int symbol = 0; symbol < symbols; ++symbol)
                power += std::norm(despread_at(&samples[symbol * barker_samples + delay]));
            check_close(profile[delay] / 100, power / 100);
        }

        complex fingers[symbols * rake_fingers];
        despread(samples.data(), symbols, fingers);
        for (int i = 0; i < symbols * rake_fingers; ++i)
            check_close(
                fingers[i],
                despread_at(&samples[i / rake_fingers * barker_samples + i % rake_fingers]));
    });
}

BOOST_AUTO_TEST_CASE(derotation_silences_what_is_too_strong_or_not_finite) {
    on_every_target([] {
        auto samples = noise<std::array<complex, 48>>();
        const auto rotation = noise<std::array<complex, 48>>();
        samples[3] = NAN;
        samples[20] = INFINITY;
        const complex dc(0.5, -1), gain(0.6, 0.3);
        planar_array<48> out;
        derotate(samples.data(), samples.size(), dc, rotation.data(), gain, 4, out.at(0));
        for (size_t n = 0; n < samples.size(); ++n) {
            const exact z = exact(samples[n] - dc) * exact(rotation[n]) * exact(gain);
            check_close(out[n], std::norm(z) <= 4 ? z : 0);
        }
    });
}

BOOST_AUTO_TEST_CASE(interpolation_of_tones_across_the_band) {
    on_every_target([] {
        constexpr double first = 8.37, step = samples_per_chip * 1.0001;
        for (double frequency = -0.4; frequency < 0.41; frequency += 0.1) {
            const auto tone = [&](double n) { return std::polar(1.0, two_pi * frequency * n); };
            planar_array<144> in, out;
            for (int n = 0; n < 144; ++n)
                in.set(n, complex(tone(n)));
            interpolate(in.at(0), first, step, 64, out.at(0));
            for (int n = 0; n < 64; ++n)
                BOOST_TEST(std::abs(exact(out[n]) - tone(first + n * step)) < 0.02);
        }
    });
}

BOOST_AUTO_TEST_CASE(filtering) {
    on_every_target([] {
        constexpr int count = 2 * filter_step;
        auto in = planar_noise<count + 32>();
        const auto taps = noise<std::array<complex, 25>>();
        for (const int tap_count : {1, 2, 7, 25})
            for (const output mode : {output::replace, output::add}) {
                const auto before = planar_noise<count>();
                auto out = before;
                filter(in.at(1), taps.data(), tap_count, count - 3, mode, out.at(0));
                for (int n = 0; n < count - 3; ++n) {
                    exact sum = mode == output::add ? before[n] : 0;
                    for (int i = 0; i < tap_count; ++i)
                        sum += exact(taps[i]) * exact(in[1 + n + i]);
                    check_close(out[n], sum);
                }
            }
    });
}

BOOST_AUTO_TEST_CASE(the_nearest_word_is_that_of_a_full_search) {
    on_every_target([] {
        for (int trial = 0; trial < 90; ++trial) {
            word_table table{};
            table.word_count = trial % 3 ? 64 : 4;
            table.chip_count = cck_chips;
            table.echo_chips = trial % word_table::max_echo_chips;
            for (int lag = 1; lag <= table.echo_chips; ++lag)
                table.echo.set(lag, complex(gaussian(), gaussian()) / 4.0f);
            table.half_energy.fill(1e30f);
            for (int word = 0; word < table.word_count; ++word) {
                table.half_energy[word] = 0;
                for (int n = 0; n < table.chip_count; ++n) {
                    table.chips[n].set(word, {gaussian(), gaussian()});
                    table.half_energy[word] += std::norm(table.chips[n][word]) / 2;
                }
            }
            auto received = planar_noise<word_table::max_chips>();
            auto before = planar_noise<word_table::max_echo_chips>();
            const planar sent = before.at(word_table::max_echo_chips);
            const complex carrier = std::polar(1.0f, gaussian());

            double least = INFINITY;
            word_match expected{};
            for (int word = 0; word < table.word_count; ++word)
                for (const exact turn : {exact(1), exact(0, 1), exact(-1), exact(0, -1)}) {
                    double distance = 0;
                    exact correlation;
                    for (int n = 0; n < table.chip_count; ++n) {
                        exact z = received[n] * std::conj(carrier);
                        for (int age = 1; age + n <= table.echo_chips; ++age)
                            z -= exact(table.echo[age + n] * sent[-age]);
                        distance += std::norm(z - turn * exact(table.chips[n][word]));
                        correlation += z * exact(std::conj(table.chips[n][word]));
                    }
                    if (distance < least) {
                        least = distance;
                        expected = {complex(correlation), word};
                    }
                }
            const word_match found = nearest_word(received.at(0), carrier, sent, table);
            BOOST_TEST(found.word == expected.word);
            check_close(found.correlation, expected.correlation);
        }
    });
}

BOOST_AUTO_TEST_CASE(products_of_signals_in_two_pieces) {
    on_every_target([] {
        constexpr int count = 32;
        auto values = planar_noise<6 * count>();
        planar_pair signals[3];
        for (int i = 0; i < 3; ++i)
            signals[i] = {values.at(i * count), values.at((5 - i) * count)};
        complex out[9];
        inner_products(signals, 3, count, out);
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j <= i; ++j) {
                exact sum;
                for (int piece = 0; piece < 2; ++piece)
                    for (int n = 0; n < count; ++n)
                        sum += exact(signals[i][piece][n]) * std::conj(exact(signals[j][piece][n]));
                check_close(out[3 * i + j], sum);
            }
    });
}

BOOST_AUTO_TEST_CASE(turns_between_symbols) {
    on_every_target([] {
        const auto fingers = noise<std::array<complex, 4 * rake_fingers>>();
        rake weights;
        std::generate(weights.begin(), weights.end(), gaussian);
        complex out[3];
        rake_turns(fingers.data(), 3, weights, out);
        for (int symbol = 0; symbol < 3; ++symbol) {
            exact sum;
            for (int i = symbol * rake_fingers; i < (symbol + 1) * rake_fingers; ++i)
                sum +=
                    exact(weights[i % rake_fingers] * fingers[i + rake_fingers] * conj(fingers[i]));
            check_close(out[symbol], sum);
        }
    });
}

BOOST_AUTO_TEST_SUITE_END()
