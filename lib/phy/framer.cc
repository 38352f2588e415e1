// SPDX-License-Identifier: GPL-3.0-or-later
#include "framer.h"

#include "digest.h"
#include "measure/report.h"

namespace gr::rffi::phy {
namespace {

constexpr int64_t never = INT64_MAX / 2;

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
        if (!d_searching->search(input))
            return false;
        if (!d_open)
            continue;

        const auto found = d_searching->found();
        const detection next =
            found ? detection{d_searching->search_position(), 0, detection::training} : *input.next;
        demodulator& family = *d_open->family;
        const int64_t header_end = d_open->start.sample_index + family.header_samples();
        if (!input.reaches(header_end))
            return false;
        if (!d_open->claimed_end)
            d_open->claimed_end = family.begin(open_samples(input, header_end), d_open->start);
        if (found && &family == d_searching.get() &&
            d_searching->carries_found(
                open_samples(input, found->end + demodulator::overrun_samples)))
            continue;

        const int64_t next_start =
            next.found == detection::end_of_input ? never : next.sample_index;
        const bool goes_on = next.found == detection::training ? family.is_own_training(next_start)
                                                               : next_start < *d_open->claimed_end;
        if (goes_on && !found)
            continue;
        // A recorder's squelch may have cut out the next burst's short symbols, so that it only
        // seems to overlap this one.
        const int64_t end =
            std::min(*d_open->claimed_end, next_start + demodulator::squelched_samples);
        if (!input.reaches(end + demodulator::overrun_samples))
            return false;
        close_burst(input, end, next_start, out);
        return true;
    }
    return false;
}

void framer::take_next(stage_input& input) {
    if (const auto found = d_searching->found()) {
        d_searching->resume(!d_open);
        if (d_open)
            return;
        d_open = {d_searching.get(), {found->start, 0, detection::training}, {}};
        while (!d_rises.empty() && d_rises.back() > found->start - lookback_samples)
            d_rises.pop_back();
        return;
    }
    const detection& next = *input.next++;
    if (!d_open && next.found == detection::training)
        d_open = {d_detected.get(), next, {}};
    else if (!d_open && next.found == detection::energy)
        d_rises.push_back(next.sample_index);
    d_settled = next.found == detection::end_of_input ? never : first_unsettled();
    for (; !d_rises.empty() && d_rises.front() < d_settled; d_rises.pop_front())
        ++d_stray_count;
}

int64_t framer::first_unsettled() const {
    return d_searching->first_unsearched() - lookback_samples;
}

int64_t framer::release(const stage_input& input) {
    const int64_t first_needed = first_unsettled();
    if (d_open) {
        const int64_t start = d_open->start.sample_index, multiple = input.wide.rate_multiple;
        d_store.keep(input.samples, start - lookback_samples, first_needed);
        d_wide_store.keep(input.wide.samples, start * multiple,
                          std::min(first_needed, input.samples.end) * multiple);
    }
    d_times.forget_before(d_open ? d_open->start.sample_index : first_needed);
    return first_needed;
}

sample_view framer::open_samples(const stage_input& input, int64_t end) {
    const int64_t start = d_open->start.sample_index;
    return d_store.joined(input.samples, start - lookback_samples,
                          std::max(end, start + d_open->family->header_samples()));
}

wide_view framer::open_wide_samples(const stage_input& input, int64_t end) {
    wide_view wide = input.wide;
    wide.samples = d_wide_store.joined(
        wide.samples, d_open->start.sample_index * wide.rate_multiple, end * wide.rate_multiple);
    return wide;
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
    d_open->family->finish(samples, open_wide_samples(input, samples.end), cut, out);
    d_last_end = out.facts.sample_index + out.facts.sample_count;
    out.facts.flaws = d_flaws.find(samples, std::min(end, next_start), out.facts,
                                   d_open->family->check_preamble(samples, out.facts));
    allow_for_flaws(out.facts);
    const int64_t first_identifying = d_open->family->first_identifying_sample(out.facts);
    out.facts.frame_id =
        digest_of(samples.slice(first_identifying, first_identifying + preamble_samples));
    d_times.place(out.facts);
    d_open.reset();
    d_store.clear();
    d_wide_store.clear();
}

} // namespace gr::rffi::phy
