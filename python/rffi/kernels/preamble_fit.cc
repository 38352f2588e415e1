// SPDX-License-Identifier: GPL-3.0-or-later
// Fits the transmitter model of rffi.features.hardware_model to preambles, by Gauss-Newton steps
// with the channel projected out. That module explains the model and computes its tables.
#include "planar.h"

#include <pybind11/pybind11.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <memory>
#include <utility>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SIMD_CHOSEN_AT_RUN_TIME __attribute__((target_clones("default", "fma"), flatten))
#else
#define SIMD_CHOSEN_AT_RUN_TIME
#endif

namespace {

namespace py = pybind11;
using planar::complex;

constexpr int window_samples = 288, short_field_samples = 128;
constexpr int short_period = 16, long_period = 64;
using window = planar::signal<window_samples>;
//! One short symbol, then one long: all there is to a term that repeats within each field.
using symbols = planar::signal<short_period + long_period>;

constexpr int phase_terms = 6; // the settled frequency, and the transient at each knot
enum term { droop = phase_terms, image, cubic, aliased_cubic, leak, receiver_dc, term_count };
//! Terms from `image` on have a complex coefficient, which counts as two unknowns.
constexpr int unknown_count = image + 2 * (term_count - image);
constexpr int first_unknown(int term) {
    return term < image ? term : 2 * term - image;
}
constexpr int term_of(int unknown) {
    return unknown < image ? unknown : (unknown + image) / 2;
}
constexpr bool is_imaginary(int unknown) {
    return unknown != first_unknown(term_of(unknown));
}

constexpr int min_modes = 12, max_modes = 28;
constexpr int short_blocks = 6;                 // of the short field, for the first guess
constexpr int min_delay = -8, delay_count = 21; // where the paths are looked for
constexpr int min_shift = -3, max_shift = 5;    // as far as the unused ends of the window allow
constexpr int steps = 2;
//! The inverse variance of the prior, for the terms of which a frame may say next to nothing.
constexpr double prior_precision(int term) {
    return term == leak ? 1 / (0.03 * 0.03) : term == aliased_cubic ? 1 / (0.012 * 0.012) : 0;
}

using unknowns = std::array<double, unknown_count>;
using matrix = std::array<unknowns, unknown_count>;
using modes = planar::signal<32>; // a weight for each mode, padded for SIMD

//! In the order in which `_tables` writes them.
struct tables {
    window used;                      //!< 1 on the samples that are fitted, else 0.
    window log_gain[phase_terms + 1]; //!< Of each real term: j times a phase, then the droop.
    window transient[phase_terms];    //!< j times the frequency of each phase term, if it changes.
    symbols ideal[max_modes];         //!< The ideal fields through each mode: orthonormal if used.
    symbols delay_weighted[max_modes];
    symbols impairment[leak + 1 - image][max_modes];
    planar::signal<long_period> delayed_long_symbol[delay_count];
    float first_guess[phase_terms][short_blocks];
};

//! Laid out as `FIT_DTYPE`. All NaN for a preamble that is constant or not finite.
struct fit {
    float unknowns[unknown_count];
    float covariance[unknown_count][unknown_count];
    float noise; //!< Residual power over that of the fitted signal.
    float level_db;
    complex channel[max_modes];
};

//! Adds up the repeats of each symbol. The long field has two and a half.
symbols fold(const window& samples) {
    symbols sum{};
    const auto fold_part = [](const float* in, float* out) {
        for (int n = 0; n < short_period; ++n)
            for (int start = 0; start < short_field_samples; start += short_period)
                out[n] += in[start + n];
        in += short_field_samples;
        out += short_period;
        for (int n = 0; n < long_period; ++n)
            out[n] = in[n] + in[n + long_period];
        for (int n = 0; n < long_period / 2; ++n)
            out[n] += in[n + 2 * long_period];
    };
    fold_part(samples.re, sum.re);
    fold_part(samples.im, sum.im);
    return sum;
}

window repeat(const symbols& once) {
    window samples;
    for (int block = 0; block < window_samples; block += short_period) {
        const int from = block < short_field_samples ? 0 : short_period + block % long_period;
        std::memcpy(samples.re + block, once.re + from, short_period * sizeof(float));
        std::memcpy(samples.im + block, once.im + from, short_period * sizeof(float));
    }
    return samples;
}

//! Gauss-Jordan elimination in place, which needs no pivoting on a positive definite matrix.
void invert(matrix& a) {
    for (int k = 0; k < unknown_count; ++k) {
        unknowns pivot_row = a[k];
        pivot_row[k] = 1;
        for (double& value : pivot_row)
            value *= 1 / a[k][k];
        unknowns factors;
        for (int i = 0; i < unknown_count; ++i)
            factors[i] = std::exchange(a[i][k], 0);
        for (int i = 0; i < unknown_count; ++i)
            for (int j = 0; j < unknown_count; ++j)
                a[i][j] -= factors[i] * pivot_row[j];
        a[k] = pivot_row;
    }
}

//! What a complex inner product with a term means for one of its real unknowns.
double real_part(int unknown, complex product) {
    return is_imaginary(unknown) ? product.imag() : product.real();
}

class frame_fitter {
public:
    explicit frame_fitter(const tables& model) : m_model(model) {}

    void run(const complex* preamble, fit& result) {
        if (!normalise(preamble)) {
            std::fill_n(reinterpret_cast<float*>(&result), sizeof(fit) / sizeof(float),
                        std::numeric_limits<float>::quiet_NaN());
            return;
        }
        guess_phase();
        centre_on_paths();
        for (int step = 0; step < steps; ++step)
            improve();

        m_unknowns[first_unknown(receiver_dc)] += m_mean.real() / m_rms;
        m_unknowns[first_unknown(receiver_dc) + 1] += m_mean.imag() / m_rms;
        for (int i = 0; i < unknown_count; ++i) {
            result.unknowns[i] = m_unknowns[i];
            for (int j = 0; j < unknown_count; ++j)
                result.covariance[i][j] = m_inverse[i][j] * m_noise / 2;
        }
        const double signal_power = energy(m_channel) / used_samples();
        result.noise = m_noise / std::max(signal_power, m_noise / 100);
        result.level_db = 20 * std::log10(m_rms);
        for (int mode = 0; mode < max_modes; ++mode)
            result.channel[mode] = m_channel[mode];
    }

private:
    //! Takes out mean and level, so that neither the receiver's DC nor its gain changes the fit.
    bool normalise(const complex* preamble) {
        for (int n = 0; n < window_samples; ++n)
            m_mean += preamble[n];
        m_mean /= window_samples;
        double power = 0;
        for (int n = 0; n < window_samples; ++n)
            power += std::norm(std::complex<double>(preamble[n]) - m_mean);
        m_rms = std::sqrt(power / window_samples);
        if (!std::isnormal(m_rms))
            return false;
        for (int n = 0; n < window_samples; ++n)
            m_samples.set(n, complex((std::complex<double>(preamble[n]) - m_mean) * (1 / m_rms)));
        return true;
    }

    //! From the phase that each field gains in one period, the short one taken block by block.
    void guess_phase() {
        complex gained[short_blocks], late = 0;
        for (int block = 0; block < short_blocks; ++block) {
            const int start = block * short_period;
            gained[block] =
                planar::correlate<short_period>(m_samples, start, m_samples, start + short_period);
            if (block >= short_blocks / 2)
                late += gained[block];
        }
        constexpr int long_start = 138;
        const complex long_gained =
            planar::correlate<80>(m_samples, long_start, m_samples, long_start + long_period);
        float frequency = std::arg(late) / short_period;
        frequency +=
            std::arg(long_gained * std::polar(1.f, -frequency * long_period)) / long_period;

        m_unknowns[0] = frequency;
        const complex settled = std::polar(1.f, -frequency * short_period);
        for (int block = 0; block < short_blocks; ++block) {
            const float excess = std::arg(gained[block] * settled);
            for (int k = 0; k < phase_terms; ++k)
                m_unknowns[k] += m_model.first_guess[k][block] * excess;
        }
    }

    //! Shifts the samples by the channel's mean delay, about which its modes are arranged.
    void centre_on_paths() {
        constexpr int symbol_start = 192;
        const window steady = m_samples * derotation();
        float power = 0, moment = 0;
        for (int i = 0; i < delay_count; ++i) {
            const float path = std::norm(planar::correlate<long_period>(
                m_model.delayed_long_symbol[i], 0, steady, symbol_start));
            power += path;
            moment += path * (min_delay + i);
        }
        const int delay = power > 0 ? std::lround(moment / power) : 0;
        const int shift = std::clamp(delay, min_shift, max_shift);
        window shifted{};
        for (int n = -min_shift; n < window_samples - max_shift; ++n)
            shifted.set(n, m_samples[n + shift]);
        m_samples = shifted;
    }

    window derotation() const {
        return inverse_phasor(combine(m_model.log_gain, m_unknowns, phase_terms));
    }

    static complex coefficient(const unknowns& values, int term) {
        const int i = first_unknown(term);
        return complex(values[i], term < image ? 0 : values[i + 1]);
    }

    window through_channel(const symbols* by_mode) const {
        return repeat(combine(by_mode, m_channel, m_mode_count)) * m_model.used;
    }

    modes project(const window& samples, int mode_count) const {
        const symbols folded = fold(samples);
        modes weights{};
        for (int mode = 0; mode < mode_count; ++mode)
            weights.set(mode, dot(m_model.ideal[mode], folded));
        return weights;
    }

    //! Fits the channel to the samples less the impairments, with as many modes as stand out of
    //! the noise, and takes the result off them.
    void fit_channel(window& samples) {
        constexpr float mode_price = 3; // in units of the noise power
        m_channel = project(samples, max_modes);
        const float unexplained = energy(samples) - energy(m_channel);
        m_noise = std::max(unexplained, 0.f) / (used_samples() - max_modes);

        m_mode_count = min_modes;
        float profit = 0;
        for (int mode = min_modes; mode < max_modes; ++mode) {
            profit += std::norm(m_channel[mode]) - mode_price * m_noise;
            if (profit > 0) {
                m_mode_count = mode + 1;
                profit = 0;
            }
        }
        for (int mode = m_mode_count; mode < max_modes; ++mode)
            m_channel.set(mode, 0);
        add_scaled(samples, -1, through_channel(m_model.ideal));
    }

    float used_samples() const { return energy(m_model.used); }

    //! The derotated samples without what the impairments add, as far as those are known yet.
    window without_impairments(const window& derotated) const {
        window rest = derotated;
        if (m_mode_count == 0)
            return rest;
        for (int term = droop; term < term_count; ++term)
            add_scaled(rest, -coefficient(m_unknowns, term), m_slopes[term]);
        // The transient precedes the channel, so a later path carries an earlier phase.
        add_scaled(rest, 1,
                   combine(m_model.transient, m_unknowns, phase_terms) *
                       through_channel(m_model.delay_weighted));
        return rest;
    }

    //! How the derotated samples change with each term that passes through the channel.
    void update_slopes() {
        const window ideal = through_channel(m_model.ideal);
        for (int term = 0; term < image; ++term)
            m_slopes[term] = ideal * m_model.log_gain[term];
        for (int term = image; term <= leak; ++term)
            m_slopes[term] = through_channel(m_model.impairment[term - image]);
    }

    //! One Gauss-Newton step.
    void improve() {
        m_slopes[receiver_dc] = derotation() * m_model.used;
        if (m_mode_count > 0)
            update_slopes();
        window residual = without_impairments(m_samples * m_slopes[receiver_dc]);
        fit_channel(residual);
        update_slopes();

        // Only the part of a slope that no change of channel can imitate tells of its term.
        modes imitation[term_count];
        complex overlap[term_count][term_count], pull[term_count];
        for (int a = 0; a < term_count; ++a) {
            imitation[a] = project(m_slopes[a], m_mode_count);
            pull[a] = dot(m_slopes[a], residual);
            for (int b = 0; b <= a; ++b) {
                overlap[a][b] = dot(m_slopes[a], m_slopes[b]) - dot(imitation[a], imitation[b]);
                overlap[b][a] = std::conj(overlap[a][b]);
            }
        }

        unknowns gradient, change{};
        for (int i = 0; i < unknown_count; ++i) {
            constexpr double rounding = 2e-3; // keeps the matrix definite in single precision
            const double prior = prior_precision(term_of(i)) * m_noise / 2;
            for (int j = 0; j < unknown_count; ++j) {
                const complex z = overlap[term_of(i)][term_of(j)];
                m_inverse[i][j] = real_part(i, is_imaginary(j) ? complex(-z.imag(), z.real()) : z);
            }
            m_inverse[i][i] += prior + rounding;
            gradient[i] = real_part(i, pull[term_of(i)]) - prior * m_unknowns[i];
        }
        invert(m_inverse);

        double unexplained = energy(residual);
        for (int i = 0; i < unknown_count; ++i) {
            for (int j = 0; j < unknown_count; ++j)
                change[i] += m_inverse[i][j] * gradient[j];
            m_unknowns[i] += change[i];
            unexplained -= change[i] * gradient[i];
        }
        for (int term = 0; term < term_count; ++term)
            add_scaled(m_channel, -coefficient(change, term), imitation[term]);
        constexpr double least_noise = 1e-6;
        m_noise = std::max(unexplained / (used_samples() - m_mode_count - unknown_count / 2.),
                           least_noise);
    }

    const tables& m_model;
    std::complex<double> m_mean = 0;
    double m_rms = 0;
    window m_samples;
    window m_slopes[term_count];
    unknowns m_unknowns{};
    matrix m_inverse;
    modes m_channel{};
    int m_mode_count = 0;
    double m_noise = 0;
};

SIMD_CHOSEN_AT_RUN_TIME
void fit_frames(const tables& model, const complex* preambles, fit* results, size_t count) {
    for (size_t i = 0; i < count; ++i)
        frame_fitter(model).run(preambles + i * window_samples, results[i]);
}

size_t byte_count(const py::buffer_info& buffer) {
    if (buffer.ndim != 1 || buffer.itemsize != 1 || buffer.strides[0] != 1)
        throw py::value_error("expected contiguous bytes");
    return buffer.size;
}

void fit_buffers(const py::buffer& model, const py::buffer& preambles, const py::buffer& results) {
    const auto table_bytes = model.request(), in = preambles.request(), out = results.request(true);
    const size_t count = byte_count(out) / sizeof(fit);
    constexpr size_t unpadded = offsetof(tables, first_guess) + sizeof(tables::first_guess);
    if (byte_count(table_bytes) != unpadded || byte_count(out) != count * sizeof(fit) ||
        byte_count(in) != count * window_samples * sizeof(complex))
        throw py::value_error("the buffers do not have the kernel's layout");
    py::gil_scoped_release unlocked;
    const auto aligned = std::make_unique<tables>();
    std::memcpy(aligned.get(), table_bytes.ptr, unpadded);
    fit_frames(*aligned, static_cast<const complex*>(in.ptr), static_cast<fit*>(out.ptr), count);
}

} // namespace

PYBIND11_MODULE(preamble_fit, module) {
    module.def("fit", &fit_buffers, py::arg("tables"), py::arg("preambles"), py::arg("results"));
    module.attr("MAX_MODES") = max_modes;
    module.attr("SHORT_BLOCKS") = short_blocks;
    module.attr("MIN_DELAY") = min_delay;
    module.attr("DELAY_COUNT") = delay_count;
    module.attr("MIN_SHIFT") = min_shift;
    module.attr("MAX_SHIFT") = max_shift;
}
