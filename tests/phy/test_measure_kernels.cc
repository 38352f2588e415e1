// SPDX-License-Identifier: GPL-3.0-or-later
// The kernels of lib/phy/measure against plain references, and what its headers promise.
#include "kernel_checks.h"

#include "phy/measure/frame_meter.h"
#include "phy/measure/symbol_model.h"
#include "phy/measure/symbol_spectra.h"
#include "phy/ofdm/convolutional_code.h"

#include <functional>

using namespace gr::rffi;
using namespace gr::rffi::phy;

namespace {

constexpr int lowest = -fft_size / 2, past_highest = fft_size / 2;

exact turn(double rad) {
    return std::polar(1.0, rad);
}

split_spectrum random_spectrum(int edge = past_highest) {
    split_spectrum out{};
    for (int k = lowest; k < past_highest; ++k)
        if (std::abs(k) <= edge)
            out.set(k, complex(gaussian(), gaussian()) / 10.0f);
    return out;
}

exact waveform_at(const split_spectrum& sent, double sample) {
    exact sum;
    for (int k = lowest; k < past_highest; ++k)
        sum += exact(sent(k)) * turn(two_pi * k * sample / fft_size);
    return sum;
}

exact coefficient(int k, int count, const std::function<exact(int)>& sample) {
    exact sum;
    for (int n = 0; n < count; ++n)
        sum += sample(n) * turn(-two_pi * k * n / count);
    return sum / double(count);
}

//! Nothing in it fits anything else.
known_burst random_burst() {
    known_burst burst{};
    burst.symbols.resize(5);
    burst.cfo_rad_per_sample = 0.02;
    burst.clock_error = 40e-6f;
    burst.constant = random_spectrum();
    int offset = 0;
    for (known_symbol& symbol : burst.symbols) {
        symbol.offset = offset += symbol_samples;
        for (split_spectrum* part : {&symbol.sent, &symbol.mirrored, &symbol.cubed,
                                     &symbol.received, &symbol.received_conjugate})
            *part = random_spectrum();
        symbol.gain = complex(turn(gaussian()) * (1 + gaussian() / 10.0));
        symbol.weight = 1 / (1 + std::abs(gaussian()));
    }
    undo_gains_and_clock(burst);
    return burst;
}

symbol_model random_model() {
    symbol_model model{random_spectrum(), {}, {}};
    for (complex& value : model.terms)
        value = complex(gaussian(), gaussian()) / 10.0f;
    for (int k = lowest; k < past_highest; ++k) {
        model.channel.set(k, 10.0f * model.channel(k));
        model.weights(k) = std::abs(k) <= legacy_edge ? 1 / (1 + std::abs(gaussian())) : 0;
    }
    return model;
}

//! The model of symbol_model.h on one subcarrier of one symbol.
struct plain_model {
    exact sent, received;
    per_term<exact> shapes; // The transmitter's are before the channel.

    plain_model(const known_burst& burst, const known_symbol& symbol, int k)
        : sent(symbol.sent(k)), received(symbol.undo(k) * symbol.received(k)) {
        const double place = double(k) / legacy_edge;
        const exact mirrored = symbol.mirrored(k);
        const exact conjugate = symbol.undo(k) * symbol.received_conjugate(k);
        shapes = {k ? mirrored : 0,
                  mirrored * place,
                  k ? 0 : mirrored,
                  symbol.cubed(k),
                  conjugate,
                  conjugate * place,
                  symbol.undo(k) * burst.constant(k)};
    }

    exact mixed(const symbol_model& model, int first, int last) const {
        exact sum;
        for (int i = first; i < last; ++i)
            sum += exact(model.terms[i]) * shapes[i];
        return sum;
    }
    exact transmitted(const symbol_model& model) const {
        return sent + mixed(model, 0, term::receiver_image);
    }
    exact arrived(const symbol_model& model) const {
        return received - mixed(model, term::receiver_image, term::count);
    }
};

//! A burst at 12 Mb/s with a window, an image and an echo, after noise.
struct sample_burst {
    static constexpr int start = 200, symbol_count = 12;
    static constexpr double cfo_rad_per_sample = 0.01;
    static constexpr exact image{0.01, -0.02};

    header layout;
    std::vector<uint8_t> bits = std::vector<uint8_t>(symbol_count * 6 + sent_data::overrun_bytes);
    std::vector<complex> samples;

    sample_burst() {
        layout.scheme = modulation::legacy(0b1010);
        layout.signal_bits = 0x1234;
        std::generate(bits.begin(), bits.end(), std::ref(generator));
        std::vector<exact> sent(start + signal_field + (symbol_count + 2) * symbol_samples);
        const auto add = [&](const split_spectrum& symbol, int first, int guard, int count) {
            for (int n = 0; n <= count; ++n)
                sent[start + first + n] += waveform_at(symbol, n - guard) * (n % count ? 1 : 0.5);
        };
        add(training_spectrum(legacy_edge), short_training_end, 32, 160);
        split_spectrum symbol;
        const uint64_t signal_bits = layout.signal_bits;
        rebuild_symbol(reinterpret_cast<const uint8_t*>(&signal_bits), 0, modulation::signal(),
                       signal_pilots(0), symbol);
        add(symbol, signal_field, long_guard_samples, symbol_samples);
        for (int i = 0; i < symbol_count; ++i) {
            rebuild_symbol(bits.data(), i, *layout.scheme, layout.pilots(i), symbol);
            add(symbol, legacy_data_field + i * symbol_samples, long_guard_samples, symbol_samples);
        }
        for (exact& x : sent)
            x += image * std::conj(x);
        for (size_t n = 0; n < sent.size(); ++n) {
            const exact arrived = sent[n] + (n < 3 ? 0 : exact(0, 0.5) * sent[n - 3]);
            samples.emplace_back(arrived * turn(cfo_rad_per_sample * n) +
                                 exact(gaussian(), gaussian()) * 1e-3);
        }
    }

    measurements measure(float cfo = cfo_rad_per_sample, float clock = 0, float snr = 1e3) const {
        return frame_meter().measure(
            {samples.data(), 0, int64_t(samples.size())},
            {start, layout, {bits.data(), nullptr, symbol_count}, cfo, clock, snr});
    }
};

void check_true_values(const measurements& found) {
    const exact image(found.frame_image_re, found.frame_image_im);
    BOOST_TEST(std::abs(image - sample_burst::image) < 3e-4);
    BOOST_TEST(std::abs(found.frame_cfo_hz - sample_burst::cfo_rad_per_sample * 20e6 / two_pi) < 5);
    BOOST_TEST(std::abs(found.symbol_delay_samples - 0.5) < 0.05);
    BOOST_TEST(std::abs(found.frame_chain_mix) < 0.05);
    BOOST_TEST(found.frame_misfit_db < -47);
}

void check_unmeasured(const measurements& found) {
    for (const auto& field : measurement_fields)
        BOOST_TEST(std::isnan(found.*field.member), field.name);
}

} // namespace

BOOST_AUTO_TEST_CASE(rebuilt_symbols_are_the_bits_encoded_and_gray_mapped) {
    on_every_target([] {
        std::vector<uint8_t> bytes(4 * 40 + sent_data::overrun_bytes);
        std::generate(bytes.begin(), bytes.end(), std::ref(generator));
        std::vector<soft_bit> code;
        for (unsigned n = 0, history = 0; n < 8 * bytes.size(); ++n) {
            history = history << 1 | (bytes[n / 8] >> n % 8 & 1);
            for (const unsigned taps : generators)
                code.push_back(__builtin_parity(history & taps) ? 1 : -1);
        }
        const float no_pilots[4] = {};
        for (int mcs = 0; mcs <= 8; ++mcs)
            for (int index = 0; index < 4; ++index) {
                const modulation& scheme = *modulation::of(numerology::ht(1), mcs);
                soft_symbol bits{};
                scheme.from_code_order(&code[2 * index * scheme.data_bits_per_symbol()], &bits[0]);
                const int count = scheme.bits_per_axis();
                const auto level = [&](int first, int bin) {
                    int binary = 0;
                    for (int bit = first; bit < first + count; ++bit)
                        binary = binary << 1 | ((binary & 1) ^ (bits[bit * fft_size + bin] > 0));
                    return bits[first * fft_size + bin] ? 2 * binary + 1 - (1 << count) : 0;
                };
                split_spectrum symbol;
                rebuild_symbol(bytes.data(), index, scheme, no_pilots, symbol);
                for (int bin = 0; bin < fft_size; ++bin)
                    check_close(symbol(bin), exact(level(0, bin), level(count, bin)) /
                                                 (scheme.rms_amplitude() * std::sqrt(56.0)));
            }
    });
}

BOOST_AUTO_TEST_CASE(spectra_match_plain_fourier_sums) {
    on_every_target([] {
        const auto samples = noise<std::array<complex, 600>>();
        known_burst burst = random_burst();
        known_symbol& symbol = burst.symbols.back();
        symbol.sent = random_spectrum(ht_edge);
        BOOST_REQUIRE(fill_spectra({samples.data(), 0, samples.size()}, 0, burst));

        const auto steady = [&](int n) { return turn(-burst.cfo_rad_per_sample * n); };
        const auto y = [&](int n) {
            return exact(samples[symbol.offset - burst.window_advance + n] - burst.mean) /
                   double(burst.rms);
        };
        const auto x = [&](double n) { return waveform_at(symbol.sent, n); };
        for (int k = lowest; k < past_highest; k += 3) {
            const auto of = [&](auto sample) { return coefficient(k, fft_size, sample); };
            check_close(burst.constant(k), of(steady));
            check_close(symbol.received(k), of([&](int n) { return y(n) * steady(n); }));
            check_close(symbol.received_conjugate(k),
                        of([&](int n) { return std::conj(y(n)) * steady(n); }));
            check_close(symbol.mirrored(k), of([&](int n) { return std::conj(x(n)); }));
            check_close(symbol.cubed(k), coefficient(k, 3 * fft_size, [&](int n) {
                            return x(n / 3.0) * (std::norm(x(n / 3.0)) - 2);
                        }));
            check_close(symbol.waveform[k - lowest], x(k - lowest));
        }
    });
}

BOOST_AUTO_TEST_CASE(undo_holds_for_100_ppm_through_the_last_measured_symbol) {
    on_every_target([] {
        known_burst burst = random_burst();
        burst.clock_error = -100e-6f;
        known_symbol& symbol = burst.symbols.back();
        symbol.offset = frame_meter::max_data_symbols * symbol_samples;
        undo_gains_and_clock(burst);
        const double ramp_rad = 100e-6 * burst.elapsed_samples(symbol) * two_pi / fft_size;
        for (int k = -ht_edge; k <= ht_edge; ++k)
            BOOST_TEST(std::abs(exact(symbol.undo(k) * symbol.gain) - turn(ramp_rad * k)) < 1e-3);
    });
}

BOOST_AUTO_TEST_CASE(channel_and_equations_match_plain_least_squares) {
    on_every_target([] {
        const known_burst burst = random_burst();
        const symbol_model model = random_model();
        spectrum_products products;
        sum_products(burst, products);
        symbol_model updated = model;
        update_channel(products, updated);
        const normal_equations equations = equations_for_terms(products, model);

        normal_equations plain{};
        for (int k = -legacy_edge; k <= legacy_edge; ++k) {
            using part = std::function<exact(const plain_model&)>;
            const part sent = [](const plain_model& m) { return m.sent; };
            const auto inner = [&](const part& a, const part& b) {
                exact sum;
                for (const known_symbol& symbol : burst.symbols) {
                    const plain_model m(burst, symbol, k);
                    sum += std::conj(a(m)) * b(m) * double(symbol.weight);
                }
                return sum;
            };
            const auto across = [&](const part& a, const part& b) {
                return (inner(a, b) - inner(a, sent) * inner(sent, b) / inner(sent, sent)) *
                       double(model.weights(k));
            };
            const auto shape = [&](int i) -> part {
                const exact gain = i < term::receiver_image ? model.channel(k) : 1;
                return [=](const plain_model& m) { return gain * m.shapes[i]; };
            };
            for (int i = 0; i < term::count; ++i) {
                plain.right[i] += across(shape(i), [](const plain_model& m) { return m.received; });
                for (int j = i; j < term::count; ++j)
                    plain.matrix[i][j] += across(shape(i), shape(j));
            }
            if (k != 0)
                check_close(updated.channel(k),
                            inner(sent, [&](auto& m) { return m.arrived(model); }) /
                                inner(sent, [&](auto& m) { return m.transmitted(model); }));
        }
        for (int i = 0; i < term::count; ++i) {
            check_close(complex(equations.right[i]), plain.right[i]);
            for (int j = i; j < term::count; ++j)
                check_close(complex(equations.matrix[i][j]), plain.matrix[i][j]);
        }
    });
}

BOOST_AUTO_TEST_CASE(a_symbols_misfit_matches_a_plain_comparison) {
    on_every_target([] {
        known_burst burst = random_burst();
        burst.symbols.erase(burst.symbols.begin(), burst.symbols.end() - 1);
        known_symbol& symbol = burst.symbols.front();
        const symbol_model model = random_model();
        for (int k = lowest; k < past_highest; ++k)
            symbol.received.set(k, symbol.received(k) + model.channel(k) * symbol.sent(k));
        subcarrier_misfit sums;
        symbol_misfit misfit;
        compare(burst, model, sums, &misfit);

        const auto expected = [&](int k) {
            return exact(model.channel(k)) * plain_model(burst, symbol, k).transmitted(model);
        };
        const auto found = [&](int k) { return plain_model(burst, symbol, k).arrived(model); };
        const auto sum = [&](auto value) {
            decltype(value(0)) total = 0;
            for (int k = lowest; k < past_highest; ++k)
                total += value(k) * double(model.weights(k));
            return total;
        };
        const auto power = [&](int k) { return std::norm(expected(k)); };
        const exact gain =
            sum([&](int k) { return found(k) * std::conj(expected(k)); }) / sum(power);
        const auto residual = [&](int k) { return found(k) / gain - expected(k); };
        const double centre = sum([&](int k) { return power(k) * k; }) / sum(power);
        const double spread = sum([&](int k) { return power(k) * std::pow(k - centre, 2); });
        const double tilt =
            sum([&](int k) { return (residual(k) * std::conj(expected(k))).imag() * k; });
        check_close(misfit.gain, gain);
        check_close(misfit.model_power, sum(power));
        check_close(misfit.centre_subcarrier, centre);
        check_close(misfit.spread_power / spread, 1);
        check_close(misfit.ramp_rad, tilt / spread);
        check_close(misfit.residual_power, sum([&](int k) { return std::norm(residual(k)); }));
        for (int k = lowest; k < past_highest; ++k) {
            check_close(sums.power(k), symbol.weight * std::norm(residual(k)));
            check_close(sums.along_mirrored(k),
                        residual(k) * std::conj(exact(symbol.weight * symbol.mirrored(k))));
        }
    });
}

BOOST_AUTO_TEST_CASE(fit_and_edges_find_what_a_plain_transmitter_put_in) {
    on_every_target([] { check_true_values(sample_burst().measure()); });
}

BOOST_AUTO_TEST_CASE(the_meter_leaves_out_symbols_that_are_missing_or_unsound) {
    const sample_burst whole;
    for (const float value : {0.0f, NAN, INFINITY, 1e30f}) {
        sample_burst burst = whole;
        const auto symbol = burst.samples.begin() + burst.start + legacy_data_field + 80;
        std::fill_n(symbol, value ? 1 : symbol_samples, value);
        check_true_values(burst.measure());
        std::fill_n(burst.samples.begin(), burst.start + short_training_end, value);
        check_true_values(burst.measure());
        std::fill(burst.samples.begin(), burst.samples.end(), value);
        check_unmeasured(burst.measure());
    }
    sample_burst cut = whole;
    cut.samples.resize(cut.samples.size() - 3 * symbol_samples);
    check_true_values(cut.measure());
    cut.samples.resize(cut.start + signal_field);
    check_unmeasured(cut.measure());
}

BOOST_AUTO_TEST_CASE(the_meter_takes_any_rough_values) {
    const sample_burst burst;
    for (const float value : {NAN, INFINITY}) {
        check_unmeasured(burst.measure(value));
        check_unmeasured(burst.measure(burst.cfo_rad_per_sample, value));
    }
    for (const float snr : {0.0f, NAN, INFINITY})
        check_true_values(burst.measure(burst.cfo_rad_per_sample, 0, snr));
}

BOOST_AUTO_TEST_CASE(trends_need_two_points_and_phase_noise_three) {
    std::vector<gain_point> points;
    for (int count = 0; count < 4; ++count) {
        measurements found;
        report_trends(points, 0, found);
        BOOST_TEST(std::isfinite(found.frame_cfo_error_hz) == (count >= 2));
        BOOST_TEST(std::isfinite(found.phase_noise_deg) == (count >= 3));
        points.push_back({count * symbol_samples, 0.1f * count, 0, 1e-5f});
    }
}
