// SPDX-License-Identifier: GPL-3.0-or-later
#include "report.h"

namespace gr::rffi::phy {
namespace {

//! The transmitter's terms. Variances are twice those of each part.
struct uncertain_terms {
    per_term<complex> values;
    per_term<float> variances;

    //! Each part may be off by this much more.
    void doubt(int term, float deviation) { variances[term] += 2 * deviation * deviation; }
    float size(int term) const { return std::sqrt(std::norm(values[term])); }
};

//! From frame to frame. No real amplifier is a cubic, so compression follows the payload's peaks.
void allow_for_real_radios(int symbol_count, uncertain_terms& terms) {
    terms.doubt(term::image, 2e-4f);
    terms.doubt(term::leak, 4e-4f);
    terms.doubt(term::compression,
                std::sqrt(0.0016f + 0.08f / symbol_count) * terms.size(term::compression));
    terms.doubt(term::receiver_image, 3e-4f);
}

//! From 0 for one transmit chain to 1 for clearly several. Real single chains leave up to 0.2.
float evidence_of_chains(const estimate& mix) {
    return std::fmin(std::fmax((mix.value - 2.5f * mix.error - 0.2f) / 0.2f, 0.0f), 1.0f);
}

/*!
 * Each chain has a modulator of its own, and the channel decides which of them a subcarrier shows.
 * The image averages over the band. The leak has one bin, and says next to nothing. These errors
 * last as long as the radio stays where it is, so they are stated generously.
 */
void allow_for_chains(float evidence, const fit_result& fit, uncertain_terms& terms) {
    terms.doubt(term::image, evidence * 0.0015f);
    terms.doubt(term::image_slope, evidence * 0.0025f);
    terms.doubt(term::leak, evidence * 0.02f / std::sqrt(fit.gain_at_dc));
    terms.variances[term::image] += fit.image_scatter / 16;
    terms.variances[term::image_slope] += fit.image_scatter / 8;
}

//! The carrier leaks at the channel's edge and not at its centre.
bool is_duplicate(const fit_result& fit) {
    return std::norm(fit.edge_leak) > 6 * fit.edge_leak_variance &&
           std::norm(fit.terms[term::leak]) <
               std::max(9 * fit.variances[term::leak], std::norm(fit.edge_leak) / 9);
}

//! The image is that of the other half, turned by a quarter; the halves beat in the amplifier.
void allow_for_duplicate(const fit_result& fit, uncertain_terms& terms) {
    terms.doubt(term::image, 2 * (terms.size(term::image) + terms.size(term::image_slope)));
    terms.doubt(term::image_slope, 2 * terms.size(term::image_slope));
    terms.doubt(term::leak, 0.02f + std::abs(fit.edge_leak));
    terms.doubt(term::compression, 0.5f * terms.size(term::compression));
}

} // namespace

void report_fit(const known_burst& burst, const fit_result& fit, const symbol_edges& edges,
                measurements& out) {
    uncertain_terms terms{fit.terms, fit.variances};
    // An amplifier compresses the image too, so that it would move with the power.
    const complex to_modulator = 1.0f / (1.0f + 2.0f * fit.terms[term::compression]);
    for (const int image : {term::image, term::image_slope}) {
        terms.values[image] *= to_modulator;
        terms.variances[image] *= std::norm(to_modulator);
    }
    const float chains = evidence_of_chains(edges.chain_mix);
    allow_for_real_radios(burst.symbols.size(), terms);
    allow_for_chains(chains, fit, terms);
    if (is_duplicate(fit))
        allow_for_duplicate(fit, terms);

    const auto report_term = [&](int term, float& re, float& im, float& error) {
        report(terms.values[term], terms.variances[term], re, im, error);
    };
    report_term(term::image, out.frame_image_re, out.frame_image_im, out.frame_image_error);
    report_term(term::image_slope, out.frame_image_slope_re, out.frame_image_slope_im,
                out.frame_image_slope_error);
    report_term(term::leak, out.frame_leak_re, out.frame_leak_im, out.frame_leak_error);
    report_term(term::compression, out.frame_compression_re, out.frame_compression_im,
                out.frame_compression_error);
    report_term(term::receiver_image, out.receiver_image_re, out.receiver_image_im,
                out.receiver_image_error);
    // The model takes the image out of the DC as well.
    const complex dc = fit.terms[term::receiver_dc];
    report(burst.mean + (dc + fit.terms[term::receiver_image] * std::conj(dc)) * burst.rms,
           fit.variances[term::receiver_dc] * burst.rms * burst.rms, out.receiver_dc_re,
           out.receiver_dc_im, out.receiver_dc_error);
    out.frame_image_coupling_re = (fit.image_coupling * to_modulator).real();
    out.frame_image_coupling_im = (fit.image_coupling * to_modulator).imag();

    out.clock_ppm = 1e6f * burst.clock_error;
    out.clock_error_ppm = 1e6f * std::sqrt(fit.clock_variance);
    out.frame_misfit_db = 10 * std::log10(fit.misfit);
    out.frame_edge_leak = std::sqrt(std::norm(fit.edge_leak));
    out.frame_edge_leak_error = std::sqrt(fit.edge_leak_variance / 2);
    out.frame_chain_mix = edges.chain_mix.value;
    out.frame_chain_mix_error = edges.chain_mix.error;
    // Filters shift it a little. Of several chains, any may be the one that is found.
    out.symbol_delay_samples = edges.delay_samples.value;
    out.symbol_delay_error_samples = std::hypot(edges.delay_samples.error, 0.05f + 3 * chains);
}

void allow_for_he_opening(bool has_extended_range, measurements& values) {
    constexpr float power_over_training = float(ht_edge) / legacy_edge;
    values.frame_compression_re *= power_over_training;
    values.frame_compression_im *= power_over_training;
    // Transmitters differ in these fields' powers, and extended range raises some by 3 dB.
    const float size = std::hypot(values.frame_compression_re, values.frame_compression_im);
    values.frame_compression_error =
        std::hypot(values.frame_compression_error, (has_extended_range ? 1 : 0.3f) * size);
}

void allow_for_transmission(const transmission& sent, measurements& values) {
    const auto doubt = [](float& error, float deviation) { error = std::hypot(error, deviation); };
    // Another chain has its own modulator and amplifier. In a wide burst the carrier lies outside
    // our 20 MHz, the image comes from another part, and all parts share the amplifier.
    const bool is_wide = sent.width_mhz > 20;
    if (!(is_wide || sent.stbc || sent.beamformed))
        return;
    constexpr float more_than_radios_differ = 0.3f;
    for (float* error : {&values.frame_image_error, &values.frame_image_slope_error,
                         &values.frame_leak_error, &values.frame_compression_error})
        doubt(*error, more_than_radios_differ);
    doubt(values.symbol_delay_error_samples, 3);
    doubt(values.frame_ramp_error_db, 3);
    doubt(values.frame_droop_error_db, 3);
    values.frame_image_coupling_re = values.frame_image_coupling_im = 0;
    if (is_wide) {
        values.receiver_image_re = values.receiver_image_im = values.receiver_image_error = NAN;
        doubt(values.phase_noise_error_deg, 3); // The other parts' distortion passes for it.
    }
}

void allow_for_flaws(frame_facts& values) {
    if (values.flaws)
        values.frame_ramp_db = values.frame_ramp_error_db = NAN;
    if (values.flaws & (gain_step | clipped))
        values.frame_droop_error_db =
            std::hypot(values.frame_droop_error_db, values.frame_droop_db);
    // Clipping passes for compression, which the images were corrected by.
    const float compression = std::hypot(values.frame_compression_re, values.frame_compression_im);
    if (!(values.flaws & clipped) || std::isnan(compression))
        return;
    values.frame_compression_error = std::hypot(values.frame_compression_error, compression);
    const auto doubt = [&](float re, float im, float& error) {
        error = std::hypot(error, 2 * compression * std::hypot(re, im));
    };
    doubt(values.frame_image_re, values.frame_image_im, values.frame_image_error);
    doubt(values.receiver_image_re, values.receiver_image_im, values.receiver_image_error);
}

} // namespace gr::rffi::phy
