// SPDX-License-Identifier: GPL-3.0-or-later
#include "symbol_fit.h"

#include "phy/cholesky.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/measure/symbol_fit.cc"
#include <hwy/foreach_target.h>

#include "split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {
namespace {

// How large each term's parts are thought to be. This only counts where the burst cannot tell two
// terms apart, as the two images near zero CFO.
constexpr per_term<float> prior_deviation = {0.3f, 0.3f, 0.1f, 0.3f, 0.03f, 0.004f, 1};
// -50 dB in each bin. Single precision tells no less.
constexpr float least_noise_power = 1e-5f / fft_size;
// A symbol is suspect if it leaves this many times as much unexplained as the median one.
constexpr float suspect_symbol_ratio = 3;

template <typename Value>
HWY_INLINE Value square(Value value) {
    return value * value;
}

template <typename Values>
HWY_INLINE float sum_but_dc(Values values_at) {
    floats sum = hn::IfThenZeroElse(subcarriers(0) == hn::Zero(d), values_at(0));
    for (int bin = lanes; bin < fft_size; bin += lanes)
        sum += values_at(bin);
    return total(sum);
}

//! Alternates between what each symbol has of its own, and what they all share.
class fitter {
public:
    explicit fitter(known_burst& burst)
        : d_burst(burst), d_edge(burst.edge_subcarrier), d_spare_symbols(burst.symbols.size() - 1) {
        const known_symbol& training = burst.symbols.front();
        for (int bin = 0; bin < fft_size; bin += lanes) {
            const floats inverse = at(training.sent.re, bin) * hn::Set(d, 2 * d_edge);
            put(scaled(at(training.received, bin), inverse), d_model.channel, bin);
            put(hn::IfThenElseZero(hn::Abs(subcarriers(bin)) <= hn::Set(d, d_edge), hn::Set(d, 1)),
                d_model.weights, bin);
        }
        for (known_symbol& symbol : burst.symbols)
            symbol.gain = symbol.weight = 1;
        undo_gains_and_clock(burst);
    }

    //! Fits each symbol's gain, and the clock, to the model.
    void align_symbols();
    //! Trusts a subcarrier less if it holds a tone or a wandering DC.
    void weigh_subcarriers();
    //! Fits the channel and the terms.
    void fit_shared(const std::optional<quiet_air>& quiet);
    fit_result result() const;

private:
    floats channel_gain(int bin) const { return norm(at(d_model.channel, bin)); }
    void weigh_symbols();
    void measure_noise();
    float image_scatter() const;
    void find_edge_leak(float signal_power, fit_result& out) const;

    known_burst& d_burst;
    const int d_edge;
    const float d_spare_symbols; // Those not used up by the channel.
    symbol_model d_model;
    spectrum_products d_products;
    std::array<symbol_misfit, max_measured_symbols> d_symbol_misfits;
    subcarrier_misfit d_misfit;
    float d_clock_information = 0;
    cholesky<term::count> d_information; // The terms' inverse covariance, times `d_noise_power`.
    float d_noise_power = 0;
};

void fitter::align_symbols() {
    auto& symbols = d_burst.symbols;
    compare(d_burst, d_model, d_misfit, d_symbol_misfits.data());
    weigh_symbols();

    // The clock is the slope of a line through the symbols' delays.
    double sum = 0, t_sum = 0, t_t_sum = 0, ramp_sum = 0, t_ramp_sum = 0;
    for (size_t i = 0; i < symbols.size(); ++i) {
        const double weight = symbols[i].weight * d_symbol_misfits[i].spread_power;
        const double t = d_burst.elapsed_samples(symbols[i]),
                     ramp_rad = d_symbol_misfits[i].ramp_rad;
        sum += weight;
        t_sum += weight * t;
        t_t_sum += weight * t * t;
        ramp_sum += weight * ramp_rad;
        t_ramp_sum += weight * t * ramp_rad;
    }
    const double t_spread = t_t_sum - t_sum * t_sum / sum;
    const float ramp_rad_per_sample = (t_ramp_sum - t_sum * ramp_sum / sum) / t_spread;
    d_burst.clock_error += ramp_rad_per_sample * (fft_size / two_pi);
    d_clock_information = 2 * t_spread * square(two_pi / fft_size);

    measure_noise();
    for (size_t i = 0; i < symbols.size(); ++i) {
        const symbol_misfit& misfit = d_symbol_misfits[i];
        // The gain was found where the power is, and is wanted at the carrier.
        const float turn_rad =
            ramp_rad_per_sample * d_burst.elapsed_samples(symbols[i]) * misfit.centre_subcarrier;
        symbols[i].gain *= misfit.gain * complex(1, -turn_rad);
        symbols[i].gain_variance = d_noise_power / (2 * misfit.model_power * symbols[i].weight);
    }
}

void fitter::weigh_symbols() {
    auto& symbols = d_burst.symbols;
    std::array<float, max_measured_symbols> powers;
    for (size_t i = 0; i < symbols.size(); ++i)
        powers[i] = d_symbol_misfits[i].residual_power;
    const auto median = powers.begin() + symbols.size() / 2;
    std::nth_element(powers.begin(), median, powers.begin() + symbols.size());
    const float limit = suspect_symbol_ratio * (*median + least_noise_power * 2 * d_edge);
    for (size_t i = 0; i < symbols.size(); ++i)
        symbols[i].weight = limit / std::max(limit, d_symbol_misfits[i].residual_power);
}

void fitter::weigh_subcarriers() {
    // The transmitter's own noise follows the channel, so a line is fitted to noise against gain.
    const auto mean = [&](auto value_at) HWY_ATTR {
        return sum_but_dc([&](int bin)
                              HWY_ATTR { return value_at(bin) * at(d_model.weights, bin); }) /
               (2 * d_edge);
    };
    const auto misfit = [&](int bin) HWY_ATTR { return at(d_misfit.power, bin); };
    const floats tone_limit = hn::Set(d, 4 * mean(misfit)), one = hn::Set(d, 1);
    const auto noise = [&](int bin) HWY_ATTR { return hn::Min(misfit(bin), tone_limit); };
    const float mean_noise = mean(noise) + least_noise_power;
    const float per_gain = 1 / mean([&](int bin) HWY_ATTR { return channel_gain(bin); });
    const auto deviation = [&](int bin)
                               HWY_ATTR { return channel_gain(bin) * hn::Set(d, per_gain) - one; };
    const float slope = mean([&](int bin) HWY_ATTR { return deviation(bin) * noise(bin); }) /
                        (mean([&](int bin) HWY_ATTR { return square(deviation(bin)); }) + 0.02f);
    const float own_share = std::clamp(slope / mean_noise, 0.0f, 0.85f);

    const floats by_chance = hn::Set(d, mean_noise * (2 + 6 / d_spare_symbols));
    for (int bin = 0; bin < fft_size; bin += lanes) {
        const floats colour = hn::MulAdd(hn::Set(d, own_share), deviation(bin), one);
        put(at(d_model.weights, bin) / hn::Max(colour, misfit(bin) / by_chance), d_model.weights,
            bin);
    }
    const float dc_colour = 1 + own_share * hn::GetLane(deviation(0));
    // What is wrong at DC drifts, so it averages out less than noise, and is partly fitted.
    const float dc_excess =
        d_misfit.power(0) / (dc_colour * mean_noise * (1 + 2 / std::sqrt(d_spare_symbols)));
    d_model.weights(0) = 1 / (dc_colour * square(std::max(1.0f, dc_excess)));
    measure_noise();
}

//! In a bin of weight 1. The strong subcarriers count for most, as they do in the terms.
void fitter::measure_noise() {
    const auto weighted_gain = [&](int bin) HWY_ATTR {
        return channel_gain(bin) * at(d_model.weights, bin);
    };
    const float noise = sum_but_dc([&](int bin) HWY_ATTR {
        return weighted_gain(bin) * at(d_model.weights, bin) * at(d_misfit.power, bin);
    });
    const float fitted_share = (1 + (term::count - 1) / d_spare_symbols) / (2 * d_edge);
    d_noise_power = least_noise_power +
                    noise / (sum_but_dc(weighted_gain) * d_spare_symbols * (1 - fitted_share));
}

void fitter::fit_shared(const std::optional<quiet_air>& quiet) {
    undo_gains_and_clock(d_burst);
    sum_products(d_burst, d_products);
    update_channel(d_products, d_model);
    normal_equations equations = equations_for_terms(d_products, d_model);
    for (int i = 0; i < term::count; ++i)
        equations.matrix[i][i] += d_noise_power / (2 * square(prior_deviation[i]));
    // Other noise before the burst than in it means a squelch, an AGC or another transmitter.
    const float noise_ratio = quiet ? quiet->noise_power / (d_noise_power * fft_size) : 0;
    if (noise_ratio > 0.5f && noise_ratio < 2) {
        const float weight = d_noise_power * quiet->sample_count / quiet->noise_power;
        const complex dc = quiet->dc - d_model.terms[term::receiver_image] * std::conj(quiet->dc);
        equations.matrix[term::receiver_dc][term::receiver_dc] += weight;
        equations.right[term::receiver_dc] += weight * dc;
    }
    d_information = cholesky<term::count>(equations.matrix);
    const auto terms = d_information.solve(equations.right);
    std::copy(terms.begin(), terms.end(), d_model.terms.begin());
    update_channel(d_products, d_model);
}

float fitter::image_scatter() const {
    const auto& mirrored_power =
        d_products.across[spectrum_products::mirrored][spectrum_products::mirrored].re;
    const auto weight = [&](int bin) HWY_ATTR { return square(at(d_model.weights, bin)); };
    const auto expected = [&](int bin) HWY_ATTR {
        return weight(bin) * at(mirrored_power, bin) * at(d_misfit.power, bin) *
               hn::Set(d, 1 / d_spare_symbols);
    };
    const float excess = sum_but_dc([&](int bin) HWY_ATTR {
        return weight(bin) * norm(at(d_misfit.along_mirrored, bin)) - expected(bin);
    });
    const float chance = sum_but_dc([&](int bin) HWY_ATTR { return square(expected(bin)); });
    if (!(d_spare_symbols > 1 && excess > 2.3f * std::sqrt(chance)))
        return 0;
    return excess / sum_but_dc([&](int bin) HWY_ATTR {
               return weight(bin) * channel_gain(bin) * square(at(mirrored_power, bin));
           });
}

void fitter::find_edge_leak(float signal_power, fit_result& out) const {
    // One bin holds both edges of the channel, which the sampling clock turns opposite ways.
    constexpr int edge = fft_size / 2;
    complex lower, upper;
    float count = 0, power = 0;
    for (const known_symbol& symbol : d_burst.symbols) {
        const complex centred = symbol.received(edge) * symbol.undo(0);
        const complex turn = symbol.undo(-edge) / symbol.undo(0);
        lower += symbol.weight * centred * turn;
        upper += symbol.weight * centred * std::conj(turn);
        power += symbol.weight * std::norm(centred);
        count += symbol.weight;
    }
    const complex mean = (std::norm(lower) > std::norm(upper) ? lower : upper) / count;
    const float noise_power = std::max(d_noise_power, power / count - std::norm(mean));
    out.edge_leak = mean / std::sqrt(signal_power);
    out.edge_leak_variance = noise_power / (count * signal_power);
}

fit_result fitter::result() const {
    fit_result out;
    out.terms = d_model.terms;
#pragma GCC unroll 7
    for (int i = 0; i < term::count; ++i)
        out.variances[i] = d_noise_power * d_information.inverse_diagonal(i);
    const auto with_receiver_image = d_information.inverse(term::receiver_image);
    out.image_coupling =
        with_receiver_image[term::image] / with_receiver_image[term::receiver_image].real();
    out.clock_variance = d_noise_power / d_clock_information;

    const float signal = d_symbol_misfits[0].model_power;
    out.misfit = d_noise_power * fft_size / signal;
    out.noise_power = d_noise_power;
    out.channel = d_model.channel;
    out.image_scatter = image_scatter();
    find_edge_leak(signal, out);

    // The leak is known no better than the channel at DC, which matters in a notch.
    const float channel_variance = out.misfit / (d_spare_symbols + 1) + 1e-4f;
    out.gain_at_dc = std::norm(d_model.channel(0)) / signal + channel_variance;
    out.variances[term::leak] +=
        std::norm(out.terms[term::leak]) * channel_variance / out.gain_at_dc;
    return out;
}

} // namespace

fit_result fit_in_rounds(known_burst& burst, const std::optional<quiet_air>& quiet) {
    fitter fit(burst);
    fit.align_symbols();
    fit.fit_shared({});
    fit.align_symbols();
    fit.weigh_subcarriers();
    // A symbol's gain takes up a twentieth of each term, which the second round gives back. That
    // moves the gains and the misfit too little to measure them again.
    fit.fit_shared(quiet);
    return fit.result();
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {

HWY_EXPORT(fit_in_rounds);

fit_result fit_symbols(known_burst& burst, const std::optional<quiet_air>& quiet) {
    return HWY_DYNAMIC_DISPATCH(fit_in_rounds)(burst, quiet);
}

} // namespace gr::rffi::phy
#endif
