// SPDX-License-Identifier: GPL-3.0-or-later
// Fits the transmitter model of rffi.features.hardware_model to preambles, by Gauss-Newton steps
// with the channel projected out. That module explains the model and computes its tables.
#include "preamble_fit.h"

#include "phy/cholesky.h"

#include <pybind11/pybind11.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "preamble_fit.cc"
#include <hwy/foreach_target.h>

#include "signals-inl.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace preamble_fit::HWY_NAMESPACE {
namespace {

using solver = gr::rffi::phy::cholesky<unknown_count, double>;
using unknowns = solver::vector;

//! The inverse variance of the prior, for the terms of which a frame may say next to nothing.
constexpr double prior_precision(int term) {
    return term == leak ? 1 / (0.03 * 0.03) : term == aliased_cubic ? 1 / (0.012 * 0.012) : 0;
}

complex coefficient(const unknowns& values, int term) {
    const int i = first_unknown(term);
    if (term < phase_terms)
        return complex(0, values[i]);
    return complex(values[i], term < image ? 0 : values[i + 1]);
}

//! What a complex inner product with a term means for one of its real unknowns.
double real_part(int unknown, complex product) {
    return is_imaginary(unknown) ? product.imag() : product.real();
}

class frame_fitter {
public:
    frame_fitter(const tables& model) : m_model(model), m_used(model.envelopes[flat]) {
        floats count = hn::Zero(d);
        for (int n = 0; n < window_samples; n += lanes)
            count += at(m_used, n);
        m_used_samples = total(count);
    }

    bool run(const complex* preamble, int first_covariant, fit& result) {
        if (!normalise(preamble))
            return false;
        guess_phase();
        centre_on_paths();
        if (!improve() || !improve())
            return false;

        m_unknowns[first_unknown(receiver_dc)] += m_mean.real();
        m_unknowns[first_unknown(receiver_dc) + 1] += m_mean.imag();
        std::copy_n(m_unknowns.begin(), unknown_count, result.unknowns);
        std::array<std::array<double, unknown_count>, unknown_count> inverse{};
        for (int i = 0; i < unknown_count; ++i)
            inverse[i][i] = 1;
        m_factored.solve_columns(inverse);
        for (int i = first_covariant; i < unknown_count; ++i)
            for (int j = i; j < unknown_count; ++j)
                result.covariance[i][j] = result.covariance[j][i] = inverse[i][j] * m_noise / 2;
        const double signal_power = energy(m_channel) / m_used_samples;
        result.noise = m_noise / std::max(signal_power, m_noise / 100);
        result.repeating_share = repeating_share();
        result.level_db = m_level_db;
        for (int mode = 0; mode < max_modes; ++mode)
            result.channel[mode] = m_channel[mode];
        return true;
    }

private:
    //! Takes out mean and level, so that neither the receiver's DC nor its gain changes the fit.
    bool normalise(const complex* preamble) {
        // Relative to the first sample and the peak, no sum overflows and a constant leaves zeros.
        complexes sum = broadcast(0);
        floats peaks = hn::Zero(d), power = hn::Zero(d);
        for (int n = 0; n < window_samples; n += lanes) {
            const complexes z = minus(load(preamble + n), broadcast(preamble[0]));
            peaks = hn::Max(peaks, hn::Max(hn::Abs(z.re), hn::Abs(z.im)));
            put(z, m_samples, n);
        }
        const float peak = hn::GetLane(hn::MaxOfLanes(d, peaks));
        for (int n = 0; n < window_samples; n += lanes) {
            const complexes z = scaled(at(m_samples, n), hn::Set(d, 1 / peak));
            sum = plus(sum, z);
            power += norm(z);
        }
        const complex mean = total(sum) / float(window_samples);
        const float rms = peak * std::sqrt(total(power) / window_samples - std::norm(mean));
        if (!std::isnormal(rms))
            return false;
        for (int n = 0; n < window_samples; n += lanes)
            put(scaled(minus(at(m_samples, n), broadcast(mean * peak)), hn::Set(d, 1 / rms)),
                m_samples, n);
        m_mean = (preamble[0] + mean * peak) / rms;
        m_level_db = 20 * std::log10(rms);
        return true;
    }

    //! From the phase that each field gains in one period, the short one taken block by block.
    void guess_phase() {
        complex gained[short_blocks], late = 0;
        for (int block = 0; block < short_blocks; ++block) {
            const int start = block * short_period;
            gained[block] =
                correlate<short_period>(m_samples, start, m_samples, start + short_period);
            if (block >= short_blocks / 2)
                late += gained[block];
        }
        constexpr int long_start = 138;
        const complex long_gained =
            correlate<80>(m_samples, long_start, m_samples, long_start + long_period);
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
        signal<long_period> steady;
        for (int n = 0; n < long_period; n += lanes)
            put(times(at(m_samples, symbol_start + n), derotation(symbol_start + n)), steady, n);
        float power = 0, moment = 0;
        for (int i = 0; i < delay_count; ++i) {
            const float path = std::norm(dot(m_model.delayed_long_symbol[i], steady));
            power += path;
            moment += path * (min_delay + i);
        }
        const int delay = power > 0 ? std::lround(moment / power) : 0;
        const int shift = std::clamp(delay, min_shift, max_shift);
        for (float* part : {m_samples.re.values, m_samples.im.values})
            std::memmove(part - min_shift, part - min_shift + shift,
                         (window_samples + min_shift - max_shift) * sizeof(float));
    }

    HWY_INLINE floats sum_of_phase_terms(const real_signal<window_samples>* terms, int n) const {
        floats sum = hn::Zero(d);
        for (int term = 0; term < phase_terms; ++term)
            sum = hn::MulAdd(hn::Set(d, m_unknowns[term]), at(terms[term], n), sum);
        return sum;
    }

    HWY_INLINE complexes derotation(int n) const {
        const floats angle = hn::Neg(sum_of_phase_terms(m_model.envelopes, n));
        return {hn::Cos(d, angle), hn::Sin(d, angle)};
    }

    void pass_shapes_through_channel() {
        for (int shape = 0; shape < shape_count; ++shape)
            combine(m_model.shapes[shape], m_channel, m_mode_count, m_shapes[shape]);
    }

    //! Takes what the impairments add, as far as those are known yet, off the derotated samples.
    void remove_impairments() {
        pass_shapes_through_channel();
        complex weights[shape_count - 1];
        for (int term = image; term <= leak; ++term)
            weights[term - image] = coefficient(m_unknowns, term);
        symbols added, delay_weighted;
        combine(m_shapes + 1, weights, shape_count - 1, added);
        combine(m_model.delay_weighted, m_channel, m_mode_count, delay_weighted);

        const complexes dc = broadcast(coefficient(m_unknowns, receiver_dc));
        const floats fall = hn::Set(d, m_unknowns[droop]);
        for (int n = 0; n < window_samples; n += lanes) {
            const int place = place_in_symbols(n);
            complexes sum = add_product(scaled(at(added, place), at(m_used, n)), dc, at(m_dc, n));
            sum = plus(sum, scaled(at(m_shapes[0], place), fall * at(m_model.envelopes[droop], n)));
            // The transient precedes the channel, so a later path carries an earlier phase.
            const complexes late =
                scaled(at(delay_weighted, place), sum_of_phase_terms(m_model.transients, n));
            put(minus(at(m_residual, n), {sum.re + late.im, sum.im - late.re}), m_residual, n);
        }
    }

    void project(const window& samples, int mode_count, modes& weights) const {
        const symbols folded = fold(samples, m_used);
        weights = {};
        for (int mode = 0; mode < mode_count; ++mode) {
            const complex weight = dot(m_model.shapes[0][mode], folded);
            weights.re.values[mode] = weight.real();
            weights.im.values[mode] = weight.imag();
        }
    }

    //! With as many modes as stand out of the noise. The result is taken off the residual.
    void fit_channel() {
        constexpr float mode_price = 3; // in units of the noise power
        project(m_residual, max_modes, m_channel);
        const float unexplained = energy(m_residual) - energy(m_channel);
        m_noise = std::max(unexplained, 0.f) / (m_used_samples - max_modes);

        m_mode_count = min_modes;
        float profit = 0;
        for (int mode = min_modes; mode < max_modes; ++mode) {
            profit += std::norm(m_channel[mode]) - mode_price * m_noise;
            if (profit > 0) {
                m_mode_count = mode + 1;
                profit = 0;
            }
        }
        keep_first(m_mode_count, m_channel);
        pass_shapes_through_channel();
        for (int n = 0; n < window_samples; n += lanes) {
            const complexes ideal = scaled(at(m_shapes[0], place_in_symbols(n)), at(m_used, n));
            put(minus(at(m_residual, n), ideal), m_residual, n);
        }
    }

    //! The inner product of each term with the samples.
    void correlate_terms(const window& samples, complex (&products)[term_count]) const {
        for (int term = 0; term < image; ++term)
            products[term] = dot(m_shapes[0], fold(samples, m_model.envelopes[term]));
        const symbols folded = fold(samples, m_used);
        for (int term = image; term <= leak; ++term)
            products[term] = dot(m_shapes[shape_of(term)], folded);
        products[receiver_dc] = dot(m_dc, samples);
    }

    //! Of the parts of two terms that no change of channel can imitate, which alone tell of them.
    HWY_INLINE complex overlap(int a, int b, const complex (&with_dc)[term_count]) const {
        complexes sum = broadcast(0);
        for (int n = 0; n < m_mode_count; n += lanes)
            sum = add_correlation(sum, at(m_imitations[b], n), at(m_imitations[a], n));
        if (b == receiver_dc)
            return with_dc[a] - total(sum);
        complexes whole = broadcast(0);
        const auto& envelope = m_model.joint_envelopes[envelope_of(a)][envelope_of(b)];
        for (int n = 0; n < symbol_samples; n += lanes)
            whole = add_correlation(whole, scaled(at(m_shapes[shape_of(b)], n), at(envelope, n)),
                                    at(m_shapes[shape_of(a)], n));
        return total(minus(whole, sum));
    }

    //! The matrix's upper triangle, and the gradient.
    void make_normal_equations(unknowns& gradient) {
        for (int term = 0; term < receiver_dc; ++term) {
            combine(m_model.imitations[term], m_channel, m_mode_count, m_imitations[term]);
            keep_first(m_mode_count, m_imitations[term]);
        }
        project(m_dc, m_mode_count, m_imitations[receiver_dc]);
        complex with_dc[term_count], pull[term_count], overlaps[term_count][term_count];
        correlate_terms(m_dc, with_dc);
        correlate_terms(m_residual, pull);
        for (int a = 0; a < term_count; ++a)
            for (int b = a; b < term_count; ++b)
                overlaps[a][b] = overlap(a, b, with_dc);

#pragma GCC unroll 17
        for (int i = 0; i < unknown_count; ++i) {
            constexpr double rounding = 2e-3; // keeps the matrix definite in single precision
            const double prior = prior_precision(term_of(i)) * m_noise / 2;
#pragma GCC unroll 17
            for (int j = i; j < unknown_count; ++j) {
                const complex z = overlaps[term_of(i)][term_of(j)];
                m_matrix[i][j] = real_part(i, is_imaginary(j) ? complex(-z.imag(), z.real()) : z);
            }
            m_matrix[i][i] += prior + rounding;
            gradient[i] = real_part(i, pull[term_of(i)]) - prior * m_unknowns[i];
        }
    }

    //! One Gauss-Newton step.
    bool improve() {
        for (int n = 0; n < window_samples; n += lanes) {
            put(scaled(derotation(n), at(m_used, n)), m_dc, n);
            put(times(at(m_samples, n), at(m_dc, n)), m_residual, n);
        }
        if (m_mode_count > 0)
            remove_impairments();
        fit_channel();

        unknowns gradient;
        make_normal_equations(gradient);
        m_factored = solver(m_matrix);
        if (!m_factored.is_positive_definite())
            return false;
        const unknowns change = m_factored.solve(gradient);
        double unexplained = energy(m_residual);
        for (int i = 0; i < unknown_count; ++i) {
            m_unknowns[i] += change[i];
            unexplained -= change[i] * gradient[i];
        }
        for (int term = 0; term < term_count; ++term)
            for (int n = 0; n < padded_modes; n += lanes)
                put(add_product(at(m_channel, n), broadcast(-coefficient(change, term)),
                                at(m_imitations[term], n)),
                    m_channel, n);
        constexpr double least_noise = 1e-6;
        m_noise = std::max(unexplained / (m_used_samples - m_mode_count - unknown_count / 2.),
                           least_noise);
        return true;
    }

    float repeating_share() const {
        const symbols folded = fold(m_residual, m_used);
        floats power = hn::Zero(d);
        for (int n = 0; n < symbol_samples; n += lanes)
            power += norm(at(folded, n)) / at(m_model.joint_envelopes[flat][flat], n);
        return total(power) / energy(m_residual);
    }

    const tables& m_model;
    const real_signal<window_samples>& m_used;
    float m_used_samples, m_level_db;
    complex m_mean; //!< Over the RMS.
    window m_samples, m_residual;
    window m_dc; //!< The receiver's, derotated.
    symbols m_shapes[shape_count];
    modes m_channel, m_imitations[term_count];
    int m_mode_count = 0;
    unknowns m_unknowns{};
    solver::matrix m_matrix;
    solver m_factored;
    double m_noise = 0;
};

} // namespace

bool fit_frame(const tables& model, const complex* preamble, int first_covariant, fit& result) {
    return frame_fitter(model).run(preamble, first_covariant, result);
}

} // namespace preamble_fit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace preamble_fit {
namespace {

namespace py = pybind11;

HWY_EXPORT(fit_frame);

size_t byte_count(const py::buffer_info& buffer) {
    if (buffer.ndim != 1 || buffer.itemsize != 1 || buffer.strides[0] != 1)
        throw py::value_error("expected contiguous bytes");
    return buffer.size;
}

class fitter {
public:
    explicit fitter(const py::buffer& model) {
        const auto bytes = model.request();
        if (byte_count(bytes) != offsetof(tables, first_guess) + sizeof(tables::first_guess))
            throw py::value_error("the tables do not have the kernel's layout");
        std::memcpy(&m_model, bytes.ptr, bytes.size);
    }

    void run(const py::buffer& preambles, int first_covariant, const py::buffer& results) const {
        const auto in = preambles.request(), out = results.request(true);
        const size_t count = byte_count(out) / sizeof(fit);
        if (byte_count(out) != count * sizeof(fit) || first_covariant < 0 ||
            first_covariant >= unknown_count ||
            byte_count(in) != count * window_samples * sizeof(complex))
            throw py::value_error("the arguments do not have the kernel's layout");
        py::gil_scoped_release unlocked;
        const auto* preamble = static_cast<const complex*>(in.ptr);
        fit* result = static_cast<fit*>(out.ptr);
        for (size_t i = 0; i < count; ++i, ++result, preamble += window_samples) {
            std::fill_n(reinterpret_cast<float*>(result), sizeof(fit) / sizeof(float),
                        std::numeric_limits<float>::quiet_NaN());
            HWY_DYNAMIC_DISPATCH(fit_frame)(m_model, preamble, first_covariant, *result);
        }
    }

private:
    tables m_model;
};

} // namespace

PYBIND11_MODULE(preamble_fit, module) {
    py::class_<fitter>(module, "Fitter")
        .def(py::init<const py::buffer&>(), py::arg("tables"))
        .def("fit", &fitter::run, py::arg("preambles"), py::arg("first_covariant"),
             py::arg("results"));
    module.attr("MAX_MODES") = max_modes;
    module.attr("PADDED_MODES") = padded_modes;
    module.attr("SHORT_BLOCKS") = short_blocks;
    module.attr("MIN_DELAY") = min_delay;
    module.attr("DELAY_COUNT") = delay_count;
    module.attr("MIN_SHIFT") = min_shift;
    module.attr("MAX_SHIFT") = max_shift;
}

} // namespace preamble_fit
#endif
