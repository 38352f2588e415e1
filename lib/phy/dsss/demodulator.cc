// SPDX-License-Identifier: GPL-3.0-or-later
#include "demodulator.h"

#include "products.h"

#include "phy/kernels.h"
#include "phy/mac.h"

#include <utility>

namespace gr::rffi::phy {

using namespace dsss;

namespace {

// Whole bytes at every rate. A clock that is 100 ppm off slips by a twentieth of a chip in it.
constexpr int block_chips = 528;
static_assert(block_chips + equalizer::overrun_chips + filter_step <= max_block_chips);
constexpr int timing_chips = 128;
constexpr double clock_error_variance = 60e-6 * 60e-6, delay_wander = 1e-8;
constexpr double max_clock_error = 500e-6;
// The filters read this far to either side of a burst's chips.
constexpr int chip_margin = 2 * filter_step;
// What follows the last chip's echoes may be far stronger, and the equaliser looks ahead.
constexpr int echo_samples = 16;

} // namespace

int dsss_demodulator::header_samples() const {
    const int chips = preamble_chips() + header_field(d_arrival.sent).chip_count();
    return (chips + equalizer::overrun_chips + 16) * samples_per_chip + interpolation_reach;
}

int dsss_demodulator::training_chip() const {
    return preamble_chips() - training_chips - training_margin_symbols * barker_chips;
}

int64_t dsss_demodulator::claimed_end() const {
    const int chips = preamble_chips() + header_field(d_arrival.sent).chip_count() +
                      (d_psdu ? d_psdu->chip_count() : 0);
    return d_arrival.sample_index + std::ceil(chips * samples_per_chip);
}

planar dsss_demodulator::chips() {
    return planar{d_chips_re.data(), d_chips_im.data()} + chip_margin;
}

void dsss_demodulator::reserve_chips(int count) {
    d_chips_re.resize(d_chip_count + count + 2 * chip_margin);
    d_chips_im.resize(d_chips_re.size());
}

int64_t dsss_demodulator::begin(const sample_view& samples, const detection&) {
    train(samples);
    d_psdu.reset();
    if (d_is_off_channel)
        return claimed_end();
    uint8_t header[header_bytes];
    begin_field(header_field(d_arrival.sent));
    end_field(samples, header);
    d_psdu = parse_header(header);
    if (d_psdu)
        begin_field(*d_psdu);
    return claimed_end();
}

std::unique_ptr<searching_demodulator> make_searching_family() {
    return std::make_unique<dsss_demodulator>();
}

std::optional<searching_demodulator::preamble> dsss_demodulator::found() const {
    if (const auto& next = d_search.found())
        return preamble{next->sample_index, next->end()};
    return {};
}

void dsss_demodulator::resume(bool is_taken) {
    if (is_taken)
        d_arrival = *d_search.found();
    d_search.resume();
}

bool dsss_demodulator::carries_found(const sample_view& samples) {
    const arrival& other = *d_search.found();
    // A frame on top of this one is found only if it is the stronger, and so doubles the power.
    constexpr float max_power_ratio = 1.5f;
    if (!d_psdu || symbol_chips(d_psdu->sent_as) != barker_chips || other.end() > claimed_end())
        return false;
    while (!d_decider.has_lost_symbols() && d_bytes_read < d_field.byte_count &&
           clock().sample_index(d_chip_count + block_chips + channel_taps) < other.end())
        read_block(samples);
    const sample_view last =
        samples.slice(other.end() - training_symbols * barker_samples, other.end());
    const int count = last.end - last.begin;
    return !d_decider.has_lost_symbols() &&
           energy(last.data, count, d_sampler.dc()) <
               max_power_ratio * count * d_sampler.level() * d_sampler.level();
}

void dsss_demodulator::train(const sample_view& samples) {
    d_chip_count = 0;
    reserve_chips(preamble_chips());
    float sign = 1;
    d_arrival.sent.send([&, sent = chips()](bool bit) {
        sign *= 1 - 2 * bit;
        for (const float chip : barker)
            sent.set(d_chip_count++, sign * chip);
    });
    d_last_byte = d_arrival.sent.last_byte();
    d_delay = {0, 0, 0, clock_error_variance};
    d_delay_chip = training_chip() + training_chips / 2;

    const int64_t first = clock().sample_index(training_chip());
    d_sampler.start(samples.slice(first, first + training_symbols * barker_samples),
                    d_arrival.sample_index, d_arrival.cfo_rad_per_sample);
    d_sampler.sample(samples, clock(), training_chip() - early_taps, training_chips + channel_taps,
                     d_received);
    d_channel = estimate_channel(d_received, chips() + training_chip());
    d_is_off_channel = is_off_channel(d_received, chips() + training_chip(), d_channel);
    d_slope = d_channel.response.slope();
    d_equalizer.design(d_channel);
    d_decider.start();
}

void dsss_demodulator::begin_field(const field& next) {
    d_field = next;
    d_bytes_read = 0;
    d_decider.begin_field(next.sent_as, d_equalizer);
}

void dsss_demodulator::read_block(const sample_view& samples) {
    const int byte_count =
        std::min(block_chips / d_field.byte_chips(), d_field.byte_count - d_bytes_read);
    const int count = byte_count * d_field.byte_chips();
    reserve_chips(count);
    d_sampler.sample(samples, clock(), d_chip_count - early_taps, count + equalizer::overrun_chips,
                     d_received);
    d_decider.decide(d_equalizer.equalize(d_received, count), byte_count, chips() + d_chip_count,
                     &d_bytes[d_bytes_read]);
    if (count >= 2 * timing_chips)
        follow_clock(d_chip_count, count);
    d_chip_count += count;
    d_bytes_read += byte_count;
}

void dsss_demodulator::end_field(const sample_view& samples, uint8_t* bytes) {
    while (d_bytes_read < d_field.byte_count)
        read_block(samples);
    std::copy_n(d_bytes.begin(), d_bytes_read, bytes);
    descramble(std::exchange(d_last_byte, d_bytes[d_bytes_read - 1]), bytes, d_bytes_read);
}

chip_clock dsss_demodulator::clock() const {
    const double stretch = std::clamp(d_delay.rate, -max_clock_error, max_clock_error);
    return {d_arrival.sample_index + d_delay.value - stretch * d_delay_chip * samples_per_chip,
            stretch};
}

void dsss_demodulator::follow_clock(int first_chip, int count) {
    const int first = count - timing_chips, middle_chip = first_chip + count - timing_chips / 2;
    d_channel.response.carry(chips() + first_chip, first, timing_chips, d_expected);
    d_slope.carry(chips() + first_chip, first, timing_chips, d_expected_slope);
    products<3> sums({&d_expected, &d_expected_slope, &d_received}, first, timing_chips);
    const lateness error = remove_gain_and_delay(sums, 1);
    const float noise = std::max(sums.energy(2), 0.0f) / (2 * timing_chips);

    d_delay.predict((middle_chip - d_delay_chip) * samples_per_chip, delay_wander, 0);
    d_delay_chip = middle_chip;
    if (std::abs(error.value) < 1 && std::isnormal(noise * error.variance))
        d_delay.correct(error.value, noise * error.variance);
}

void dsss_demodulator::finish(const sample_view& samples, const wide_view&, const cut& limit,
                              received_burst& out) {
    const int64_t end = claimed_end();
    const int sample_count = end - d_arrival.sample_index;
    // An echo's delay, or a fast clock, makes a whole burst seem to end late.
    const int slack_samples = echo_samples + sample_count / 8000;
    const chip_response& response = d_channel.response;

    frame_facts& facts = out.facts;
    facts.outcome = d_psdu             ? frame_outcome::bad_fcs
                    : d_is_off_channel ? frame_outcome::other_channel
                                       : frame_outcome::bad_signal;
    if (limit.damaged_from + slack_samples < end)
        facts.outcome = limit.reason;
    facts.sample_index = d_arrival.sample_index +
                         std::lround((response.first_path() - early_taps) * samples_per_chip);
    facts.sample_count = sample_count;
    facts.format = frame_format::dsss;
    facts.short_preamble = d_arrival.sent.is_short;
    facts.mcs = -1;
    facts.cfo_hz = d_arrival.cfo_rad_per_sample * sample_rate_hz / two_pi;
    facts.snr_db = 10 * std::log10(d_channel.snr());
    facts.power_dbfs = 10 * std::log10(response.energy() / 2) + 20 * std::log10(d_sampler.level());
    if (!d_psdu)
        return;
    facts.rate_mbps = d_psdu->rate_mbps();
    facts.length_bytes = d_psdu->byte_count;
    if (limit.lost_from + slack_samples < end)
        return;

    const sample_view own = samples.slice(samples.begin, end + slack_samples);
    end_field(own, out.psdu);
    out.psdu_bytes = d_psdu->byte_count;
    if (std::vector<mpdu_view> mpdus; !is_labelled(out, mpdus))
        return;

    // The measurement follows a straight line through the training, at the rate learnt since.
    const double stretch = clock().stretch;
    const double training_middle = (training_chip() + training_chips / 2) * samples_per_chip;
    const int binary_chips = d_psdu->sent_as == modulation::dbpsk ? d_chip_count
                             : d_arrival.sent.is_short            ? preamble_chips()
                                                       : d_chip_count - d_psdu->chip_count();
    static_cast<measurements&>(facts) =
        d_meter.measure(own, d_sampler,
                        {{d_arrival.sample_index - stretch * training_middle, stretch},
                         d_channel,
                         d_slope,
                         chips(),
                         d_chip_count,
                         binary_chips,
                         training_chip()});
}

preamble_check dsss_demodulator::check_preamble(const sample_view& samples,
                                                const frame_facts& facts) const {
    // A transmitter has 2 us to reach its power (16.3.7.7).
    constexpr int half_way = 16, ramp_samples = half_way + barker_samples;
    // The channel estimate leaves out long echoes and the pulses' tails.
    constexpr float own_noise_share = 0.3f;
    const float power = std::pow(10.0f, facts.power_dbfs / 10);
    const sample_view ramp =
        samples.slice(facts.sample_index + half_way, facts.sample_index + ramp_samples);
    const int count = ramp.end - ramp.begin;

    preamble_check check;
    const float noise = power / d_channel.snr();
    const float early = energy(ramp.data, count, mean(ramp.data, count));
    if (early <= 0.05f * power * count)
        check.flaws = cut_start;
    else if (early > (2.2f * power + 4 * noise) * count ||
             std::abs(facts.frame_early_droop_db) > 1 + 4 * facts.frame_early_droop_error_db)
        check.flaws = gain_step;
    check.most_noise = noise - own_noise_share * power;
    // An echo adds to a symbol or cancels it, as the bits have it.
    check.least_step_db = 2;
    check.steady_from = check.random_from = facts.sample_index + half_way;
    return check;
}

} // namespace gr::rffi::phy
