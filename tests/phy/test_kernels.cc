// SPDX-License-Identifier: GPL-3.0-or-later
// Each SIMD kernel against its plain reference, on every instruction set that this processor has.
#include "phy/extremes.h"
#include "phy/ofdm/bit_order.h"
#include "phy/ofdm/code_inverter.h"
#include "phy/ofdm/repetition.h"
#include "phy/ofdm/symbol_kernels.h"
#include "phy/ofdm/viterbi.h"

#define BOOST_TEST_MODULE kernels
#include "kernel_checks.h"

#include <algorithm>
#include <numeric>

using namespace gr::rffi::phy;

namespace {

struct coded_block {
    std::vector<uint8_t> bytes;
    std::vector<soft_bit> soft;
};

//! Random bytes, encoded, with noise of the given share of their amplitude.
coded_block encode(int byte_count, int code_period, float noise_share) {
    coded_block block{std::vector<uint8_t>(byte_count),
                      std::vector<soft_bit>(soft_bits_for(byte_count), -max_soft_bit)};
    std::generate(block.bytes.begin(), block.bytes.end(), std::ref(generator));
    unsigned shift_register = 0;
    for (int n = 0; n < 8 * byte_count + tail_bits; ++n) {
        const unsigned bit = n < 8 * byte_count ? block.bytes[n / 8] >> n % 8 & 1 : 0;
        shift_register = shift_register << 1 | bit;
        for (int i = 0; i < 2; ++i) {
            const float sent = code_bits(shift_register) & (2 >> i) ? 1 : -1;
            block.soft[lead_soft_bits + 2 * n + i] =
                is_sent(2 * n + i, code_period) *
                std::clamp<int>(std::lround(12 * (sent + noise_share * gaussian())), -max_soft_bit,
                                max_soft_bit);
        }
    }
    return block;
}

} // namespace

BOOST_AUTO_TEST_CASE(repetition_across_calls) {
    on_every_target([] {
        constexpr int period = period_samples, calls[] = {group_periods, 5 * group_periods};
        auto samples = noise<std::array<complex, 6 * group_periods * period>>();
        for (int n = 400; n < 560; ++n)
            samples[n] = samples[n - period];
        for (int n = 1000; n < 1200; ++n)
            samples[n] = n < 1064 ? 3.0f * samples[n] : samples[n - fft_size];

        const auto centred = [&](int n) {
            const auto first = samples.begin() + std::max(n, 0) / period * period;
            const complex mean = std::accumulate(first, first + period, complex()) / float(period);
            return n < 0 ? exact() : exact(samples[n] - mean);
        };
        const auto correlation = [&](int last, int periods, int lag) {
            exact sum;
            for (int n = (last + 1 - periods) * period; n < (last + 1) * period; ++n)
                sum += centred(n) * std::conj(centred(n - lag));
            return sum;
        };
        const auto energy = [&](int last, int periods, int lag) {
            return std::real(correlation(last, periods, 0) +
                             correlation(last - lag / period, periods, 0)) /
                   2;
        };
        const auto score = [&](int last, int before, int periods, int lag, double least) {
            const double now = energy(last, periods, lag);
            const exact repeated = correlation(last, periods, lag);
            const bool is_new =
                energy(before, periods, lag) >= 2 * now ||
                std::abs(repeated - correlation(before, periods, lag)) >= least * now;
            return is_new && std::abs(repeated) > least * now ? std::norm(repeated / now) : 0;
        };

        const auto r = std::make_unique<repetition>();
        int last = 0;
        double short_total = 0, long_total = 0;
        for (const int count : calls) {
            r->measure(&samples[last * period], count);
            for (int i = 0; i < count; ++i, ++last) {
                const int shorts = last - long_peak_periods, start = shorts - short_field_periods;
                const double short_score = score(shorts, start, 8, period, min_short_correlation);
                double long_score = score(last, start, 4, fft_size, min_long_correlation);
                if (4 * std::norm(correlation(last, 8, period) / energy(last, 8, period)) >=
                    long_score)
                    long_score = 0;
                check_close(*r->short_score.at(i), short_score);
                check_close(*r->long_score.at(i), long_score);
                check_close(*r->power_rise.at(i),
                            energy(shorts, 8, period) > min_power_rise * energy(start, 8, period));
                check_close(r->last_four.long_correlation[i] / 64.0f,
                            correlation(last, 4, fft_size) / 64.0);
                short_total += short_score;
                long_total += long_score;
            }
        }
        BOOST_TEST(short_total > 1);
        BOOST_TEST(long_total > 1);
    });
}

BOOST_AUTO_TEST_CASE(dot_product) {
    on_every_target([] {
        const auto a = noise<spectrum>(), b = noise<spectrum>();
        const complex dc(0.5, -1);
        exact sum;
        for (int count = 0; count < fft_size; ++count) {
            check_close(dot(a.data(), b.data(), count, dc), sum);
            sum += exact(a[count] - dc) * std::conj(exact(b[count] - dc));
        }
    });
}

BOOST_AUTO_TEST_CASE(means_rotations_and_highest_values) {
    on_every_target([] {
        const auto samples = noise<spectrum>();
        exact sum;
        for (int count = 1; count <= fft_size; ++count) {
            check_close(mean(samples.data(), count), (sum += samples[count - 1]) / double(count));
            std::vector<complex> turns(count);
            fill_rotation(turns.data(), count, 0.3);
            for (int n = 0; n < count; ++n)
                check_close(turns[n], std::polar(1.0, 0.3 * n));
            per_subcarrier<float> values;
            std::generate(values.begin(), values.end(), [] { return std::abs(gaussian()); });
            values[count % fft_size] = NAN;
            values[count - 1] = values.back() = 9;
            BOOST_TEST(index_of_highest(values.data(), fft_size) == count - 1);
        }
    });
}

BOOST_AUTO_TEST_CASE(powers_and_a_fitted_tone) {
    on_every_target([] {
        const auto samples = noise<spectrum>();
        per_subcarrier<float> powers;
        fill_powers(samples.data(), fft_size, powers.data());
        for (int n = 0; n < fft_size; ++n)
            check_close(powers[n], std::norm(exact(samples[n])));
        for (int count = 1000; count < 1017; ++count) {
            std::vector<complex> tone(count), left(count);
            fill_rotation(tone.data(), count, 0.3);
            for (int n = 0; n < count; ++n)
                left[n] = tone[n] * complex(1 + n / 500.0, n / 1000.0 - 2);
            subtract_fitted(left.data(), tone.data(), count);
            for (const complex sample : left)
                check_close(sample, 0);
        }
    });
}

BOOST_AUTO_TEST_CASE(combining_rows) {
    on_every_target([] {
        const auto factors = noise<std::array<complex, 11>>();
        per_subcarrier<float> rows[factors.size()];
        for (auto& row : rows)
            std::generate(row.begin(), row.end(), gaussian);
        spectrum out;
        combine_rows(factors.data(), rows, factors.size(), out);
        for (int bin = 0; bin < fft_size; ++bin) {
            exact sum;
            for (size_t i = 0; i < factors.size(); ++i)
                sum += factors[i] * rows[i][bin];
            check_close(out[bin], sum);
        }
    });
}

BOOST_AUTO_TEST_CASE(moments_of_two_periods) {
    on_every_target([] {
        const auto a = noise<std::array<complex, 16>>(), b = noise<std::array<complex, 16>>();
        exact aa, bb, a_conj_b, a_b, b_b;
        for (int n = 0; n < 16; ++n) {
            const exact x = (a[n] - std::reduce(a.begin(), a.end()) / 16.0f) / 2.0f;
            const exact y = (b[n] - std::reduce(b.begin(), b.end()) / 16.0f) / 2.0f;
            aa += std::norm(x), bb += std::norm(y);
            a_conj_b += x * std::conj(y), a_b += x * y, b_b += y * y;
        }
        const period_moments sums = compare_periods(a.data(), b.data(), 0.5);
        check_close(sums.a_energy, aa);
        check_close(sums.b_energy, bb);
        check_close(sums.a_conj_b, a_conj_b);
        check_close(sums.a_b, a_b);
        check_close(sums.b_b, b_b);
    });
}

BOOST_AUTO_TEST_CASE(correlation) {
    on_every_target([] {
        const auto samples = noise<std::array<complex, 1 + max_correlation_lags + fft_size>>();
        const auto pattern = noise<spectrum>();
        complex out[max_correlation_lags];
        correlate(&samples[1], pattern.data(), max_correlation_lags, out);
        for (int lag = 0; lag < max_correlation_lags; ++lag) {
            exact sum;
            for (int n = 0; n < fft_size; ++n)
                sum += exact(samples[1 + lag + n]) * std::conj(exact(pattern[n]));
            check_close(out[lag], sum);
        }
    });
}

BOOST_AUTO_TEST_CASE(derotation) {
    on_every_target([] {
        const auto samples = noise<spectrum>(), rotation = noise<spectrum>();
        const complex dc(0.5, -2);
        spectrum out;
        derotate(samples.data(), dc, rotation.data(), out.data());
        for (int n = 0; n < fft_size; ++n)
            check_close(out[n], exact(samples[n] - dc) * exact(rotation[n]));
    });
}

BOOST_AUTO_TEST_CASE(the_transform_is_the_sum_that_defines_it) {
    on_every_target([] {
        const auto samples = noise<spectrum>(), rotation = noise<spectrum>();
        const complex dc(0.5, -2);
        spectrum out;
        transform_derotated(samples.data(), dc, rotation, out);
        for (int bin = 0; bin < fft_size; ++bin) {
            exact sum;
            for (int n = 0; n < fft_size; ++n)
                sum += exact(samples[n] - dc) * exact(rotation[n]) *
                       std::polar(1.0, -two_pi * bin * n / fft_size);
            check_close(out[bin] / 8.0f, sum / 8.0);
        }
    });
}

BOOST_AUTO_TEST_CASE(rearranged_bits_come_from_their_sources) {
    on_every_target([] {
        for (const int count : {48, 256, 432, 624}) {
            soft_symbol in;
            std::generate(in.begin(), in.end(), std::ref(generator));
            std::vector<int16_t> sources(count);
            for (int16_t& source : sources)
                source = generator() % 4 ? generator() % in.size() : bit_order::none;
            std::vector<soft_bit> out(count + 1, 1);
            bit_order(sources).apply(in.data(), out.data());
            for (int n = 0; n < count; ++n)
                BOOST_TEST(out[n] == (sources[n] == bit_order::none ? 0 : in[sources[n]]));
            BOOST_TEST(out[count] == 1);
        }
    });
}

BOOST_AUTO_TEST_CASE(whole_subcarriers_are_rearranged_as_listed) {
    on_every_target([] {
        for (const int bits : {1, 2, 4, 6, 8, 10, 12}) {
            tone_order order = {bits < 6 ? 128 : 1024, bits, std::vector<int16_t>(100)};
            for (int16_t& bin : order.bins)
                bin = generator() % order.bin_count;
            std::vector<soft_bit> in(tone_order::max_bits * order.bin_count);
            std::generate(in.begin(), in.end(), std::ref(generator));
            std::vector<soft_bit> expected,
                out(order.bins.size() * bits + tone_order::overrun_bits);
            for (const int bin : order.bins)
                for (int bit = 0; bit < bits; ++bit)
                    expected.push_back(in[bit * order.bin_count + bin]);
            order.apply(in.data(), out.data());
            BOOST_TEST(std::equal(expected.begin(), expected.end(), out.begin()));
        }
    });
}

BOOST_AUTO_TEST_CASE(demapping_within_rounding) {
    on_every_target([] {
        auto received = noise<spectrum>();
        received[5] = NAN;
        const auto weights = noise<spectrum>(), ramp = noise<spectrum>();
        const complex common(6, 8);
        per_subcarrier<float> unit;
        std::generate(unit.begin(), unit.end(), [] { return 6 * std::abs(gaussian()); });
        for (int bits = 1; bits <= 4; ++bits) {
            soft_symbol out;
            demap(received.data(), weights.data(), ramp.data(), common, unit.data(), fft_size, bits,
                  out.data());
            for (int bin = 0; bin < fft_size; ++bin)
                for (int axis = 0; axis < 2; ++axis) {
                    const complex point = received[bin] * weights[bin] * ramp[bin] * common;
                    const float x = axis ? point.imag() : point.real(), a = unit[bin];
                    const float second = (1 << bits) / 2 * a - std::abs(x);
                    const float third = (1 << bits) / 4 * a - std::abs(second);
                    const float expected[] = {x, second, third, 2 * a - std::abs(third)};
                    for (int bit = 0; bit < bits; ++bit) {
                        const float wanted =
                            bin == 5 ? 0 : std::clamp<float>(expected[bit], -31, 31);
                        BOOST_TEST(std::abs(out[(axis * bits + bit) * fft_size + bin] - wanted) <
                                   0.501);
                    }
                }
        }
    });
}

BOOST_AUTO_TEST_CASE(viterbi_corrects_errors_at_every_length) {
    on_every_target([] {
        viterbi decoder;
        for (int byte_count = 1; byte_count < 8000; byte_count += 1 + byte_count / 100 * 17) {
            const bool punctured = byte_count % 2;
            const auto block = encode(byte_count, punctured ? 5 : 1, punctured ? 0.25 : 0.45);
            std::vector<uint8_t> decoded(block.bytes.size());
            decoder.decode(block.soft.data(), byte_count, decoded.data());
            BOOST_TEST((decoded == block.bytes), byte_count << " bytes");
        }
    });
}

// Saturating 8-bit costs and the cut into segments may cost 2% more bad blocks.
BOOST_AUTO_TEST_CASE(viterbi_is_as_strong_as_the_reference_where_both_fail_often) {
    on_every_target([] {
        constexpr int blocks = 200, byte_count = 250;
        viterbi decoder;
        for (const bool punctured : {false, true}) {
            int failures = 0, reference_failures = 0;
            for (int i = 0; i < blocks; ++i) {
                const auto block = encode(byte_count, punctured ? 5 : 1, punctured ? 0.49 : 0.73);
                std::vector<uint8_t> decoded(block.bytes.size());
                decoder.decode(block.soft.data(), byte_count, decoded.data());
                failures += decoded != block.bytes;
                viterbi_reference(block.soft.data(), byte_count, decoded.data());
                reference_failures += decoded != block.bytes;
            }
            BOOST_TEST(reference_failures > blocks / 10);
            BOOST_TEST(reference_failures < blocks * 9 / 10);
            BOOST_TEST(failures <= reference_failures + blocks / 50);
        }
    });
}

BOOST_AUTO_TEST_CASE(inverter_reads_error_free_messages_and_no_others) {
    on_every_target([] {
        const bool has_simd = hwy::SupportedTargets() != HWY_SCALAR;
        code_inverter inverter;
        for (const int period : {1, 2, 3, 5})
            for (int byte_count = 16; byte_count < 5000; byte_count += 1 + byte_count / 100 * 57) {
                auto block = encode(byte_count, period, 0.1);
                std::vector<uint8_t> decoded(byte_count);
                const auto decode = [&] {
                    return inverter.decode(block.soft.data(), byte_count, period, decoded.data());
                };
                BOOST_TEST((decode() && decoded == block.bytes) == has_simd);

                int wrong = generator() % (block.soft.size() - lead_soft_bits);
                while (!is_sent(wrong, period))
                    --wrong;
                block.soft[lead_soft_bits + wrong] *= -1;
                BOOST_TEST(!decode());
            }
    });
}

BOOST_AUTO_TEST_CASE(extremes_of_clipped_noise) {
    on_every_target([] {
        for (const int count : {2, 15, 16, 17, 333}) {
            std::vector<complex> samples(count);
            std::vector<float> parts;
            for (complex& z : samples) {
                for (int i = 0; i < 2; ++i)
                    parts.push_back(std::clamp(std::round(40 * gaussian()), -64.0f, 63.0f));
                z = {parts.end()[-2], parts.back()};
            }
            const auto [low, high] = std::minmax_element(parts.begin(), parts.end());
            const extent range = measure_extent(samples.data(), count);
            check_close(range.mean, std::reduce(samples.begin(), samples.end()) / float(count));
            BOOST_TEST((range.highest() == *high && range.lowest() == *low));

            float step = INFINITY, reach = 0;
            crowding plain{};
            for (int n = 0; n < 2 * count; ++n) {
                if (n >= 2 && parts[n] != parts[n - 2])
                    step = std::min(step, std::abs(parts[n] - parts[n - 2]));
                const float mean = n % 2 ? range.mean.imag() : range.mean.real();
                reach = std::max(reach, std::abs(parts[n] - mean));
                const float distance = std::min(*high - parts[n], parts[n] - *low);
                plain.at_limits += distance == 0;
                plain.near_limits += distance > 0 && distance < near_limit_width(range);
            }
            for (const complex z : samples) {
                const complex turned = (z - range.mean) * std::polar(1.0f, float(two_pi / 8));
                plain.in_corners +=
                    std::max(std::abs(turned.real()), std::abs(turned.imag())) > reach;
            }
            const crowding fast = count_crowding(samples.data(), count, range);
            BOOST_TEST(range.least_step == step);
            BOOST_TEST(fast.at_limits == plain.at_limits);
            BOOST_TEST(fast.near_limits == plain.near_limits);
            BOOST_TEST(fast.in_corners == plain.in_corners);
        }
    });
}
