// SPDX-License-Identifier: GPL-3.0-or-later
#include "framer.h"

#include "digest.h"
#include "measure/report.h"

namespace gr::rffi::phy {
namespace {

constexpr int64_t never = INT64_MAX / 2;

//! The preamble, or the end of an 802.11b burst, whose start a squelch may have cut off.
sample_view identifying_samples(const sample_view& samples, const frame_facts& facts) {
    const int64_t first = facts.sample_index + (facts.format == frame_format::dsss
                                                    ? int64_t{facts.sample_count} - preamble_samples
                                                    : preamble_offset);
    return samples.slice(first, first + preamble_samples);
}

} // namespace

bool framer::next(stage_input& input, received_burst& out) {
    const auto release = [&] {
        const int64_t next_start = d_open ? d_open->start.sample_index : d_settled;
        return d_exchanges.release(next_start - d_last_end, out);
    };
    while (!release()) {
        if (!find_burst(input, out))
            return release();
        if (d_exchanges.pass(out))
            break;
    }
    return true;
}

bool framer::find_burst(stage_input& input, received_burst& out) {
    for (; input.next != input.end; take_next(input)) {
        if (!d_dsss_search.advance(input))
            return false;
        if (!d_open)
            continue;

        const detection next = d_dsss_search.found()
                                   ? detection{d_dsss_search.position(), 0, detection::training}
                                   : *input.next;
        demodulator& family = *d_open->family;
        const int64_t header_end = d_open->start.sample_index + family.header_samples();
        if (!input.reaches(header_end))
            return false;
        if (!d_open->claimed_end)
            d_open->claimed_end = family.begin(open_samples(input, header_end), d_open->start);
        if (const auto& arrival = d_dsss_search.found();
            arrival && &family == &d_dsss &&
            d_dsss.carries(open_samples(input, arrival->end() + demodulator::overrun_samples),
                           *arrival))
            continue;

        const int64_t next_start =
            next.found == detection::end_of_input ? never : next.sample_index;
        const bool goes_on = next.found == detection::training ? family.is_own_training(next_start)
                                                               : next_start < *d_open->claimed_end;
        if (goes_on && !d_dsss_search.found())
            continue;
        // A recorder's squelch may have cut out the next burst's short symbols, so that it only
        // seems to overlap this one.
        const int64_t end = std::min(*d_open->claimed_end, next_start + first_long_symbol);
        if (!input.reaches(end + demodulator::overrun_samples))
            return false;
        close_burst(input, end, next_start, out);
        return true;
    }
    return false;
}

void framer::take_next(stage_input& input) {
    if (const auto arrival = d_dsss_search.found()) {
        d_dsss_search.resume();
        if (d_open)
            return;
        d_dsss.expect(*arrival);
        d_open = {&d_dsss, {arrival->sample_index, 0, detection::training}, {}};
        while (!d_rises.empty() && d_rises.back() > arrival->sample_index - lookback_samples)
            d_rises.pop_back();
        return;
    }
    const detection& next = *input.next++;
    if (!d_open && next.found == detection::training)
        d_open = {&d_ofdm, next, {}};
    else if (!d_open && next.found == detection::energy)
        d_rises.push_back(next.sample_index);
    d_settled = next.found == detection::end_of_input ? never : first_unsettled();
    for (; !d_rises.empty() && d_rises.front() < d_settled; d_rises.pop_front())
        ++d_stray_count;
}

int64_t framer::first_unsettled() const {
    return d_dsss_search.position() - dsss::preamble_search::lookbehind_samples - lookback_samples;
}

int64_t framer::release(const sample_view& samples) {
    const int64_t first_needed = first_unsettled();
    if (d_open)
        d_store.keep(samples, d_open->start.sample_index - lookback_samples, first_needed);
    d_times.forget_before(d_open ? d_open->start.sample_index : first_needed);
    return first_needed;
}

sample_view framer::open_samples(const stage_input& input, int64_t end) {
    const int64_t start = d_open->start.sample_index;
    return d_store.joined(input.samples, start - lookback_samples,
                          std::max(end, start + d_open->family->header_samples()));
}

void framer::close_burst(const stage_input& input, int64_t end, int64_t next_start,
                         received_burst& out) {
    const int64_t start = d_open->start.sample_index;
    const sample_view samples = open_samples(input, end + demodulator::overrun_samples);
    demodulator::cut cut = {frame_outcome::interrupted, next_start, end};
    if (d_times.has_gap(start, std::min(end, next_start)))
        cut = {frame_outcome::overflow, start, start};
    else if (end > samples.end)
        cut = {frame_outcome::truncated, samples.end, samples.end};

    out.facts = {};
    out.psdu_bytes = 0;
    out.aggregated = false;
    if (d_exchanges.awaits_answer(start - d_last_end))
        out.facts.clue = sender_clue::exchange; // For now, so that an answer is measured.
    d_open->family->finish(samples, cut, out);
    d_last_end = out.facts.sample_index + out.facts.sample_count;
    out.facts.flaws = d_flaws.find(samples, std::min(end, next_start), out.facts,
                                   d_open->family->check_preamble(samples, out.facts));
    allow_for_flaws(out.facts);
    out.facts.frame_id = digest_of(identifying_samples(samples, out.facts));
    d_times.place(out.facts);
    d_open.reset();
    d_store.clear();
}

} // namespace gr::rffi::phy
