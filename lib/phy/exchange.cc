// SPDX-License-Identifier: GPL-3.0-or-later
#include "exchange.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gr::rffi::phy {
namespace {

// OFDM's is the same at 2.4 GHz, with the signal extension (18.3.2.4), and in narrow channels.
constexpr int ofdm_sifs_samples = 320, dsss_sifs_samples = 200;
//! A tenth of a slot (10.3.2.3.3), and the flight to a station 90 m away and back.
constexpr int tolerance_samples = 30;
//! SIGNAL rounds a later format's length up to 4 us, and an answer may count from either end.
constexpr int rounding_samples = 80;
//! Where two addresses agree, the time need only rule out a frame in between.
constexpr int widest_miss_samples = rounding_samples + tolerance_samples;
constexpr float most_rise_db = 6;

void attribute(frame_facts& facts, std::optional<uint64_t> sender) {
    facts.clue = sender ? sender_clue::exchange : sender_clue::none;
    facts.transmitter_address = sender.value_or(0);
}

} // namespace

bool exchange_follower::awaits_answer(int64_t gap_samples) const {
    return d_last.asks() && std::abs(gap_samples - d_last.sifs_samples) <= widest_miss_samples;
}

bool exchange_follower::pass(received_burst& burst) {
    turn next = read_turn(burst);
    const auto late_samples = lateness(burst.facts);
    std::optional<uint64_t> sender;
    bool is_open = next.kind == turn::undecoded;
    if (late_samples && std::abs(*late_samples) <= widest_miss_samples) {
        judge_last(next, *late_samples);
        sender = sender_by_last(next, *late_samples);
        is_open &= !d_last.may_trigger;
    }
    attribute(burst.facts, sender);
    if (sender)
        next.sender = sender;
    if (next.sender && next.kind != turn::undecoded)
        d_levels[*next.sender % d_levels.size()] = {*next.sender, burst.facts.power_dbfs};
    d_last = next;

    const bool was_holding = d_is_holding;
    d_held_is_open = is_open;
    d_is_holding |= is_open;
    if (d_is_holding) {
        char* const bytes = reinterpret_cast<char*>(&burst);
        std::swap_ranges(bytes, bytes + std::max(burst.size_bytes(), d_held->size_bytes()),
                         reinterpret_cast<char*>(d_held.get()));
    }
    return was_holding || !is_open;
}

bool exchange_follower::release(int64_t gap_samples, received_burst& out) {
    if (!d_is_holding ||
        (d_held_is_open && gap_samples <= d_last.sifs_samples + widest_miss_samples))
        return false;
    std::memcpy(static_cast<void*>(&out), d_held.get(), d_held->size_bytes());
    d_is_holding = d_held_is_open = false;
    return true;
}

exchange_follower::turn exchange_follower::read_turn(const received_burst& burst) {
    const frame_facts& facts = burst.facts;
    turn t;
    t.end = facts.sample_index + facts.sample_count;
    t.end_s = facts.time_s + facts.sample_count / double{facts.bandwidth_hz};
    t.frequency_hz = facts.frequency_hz;
    t.sifs_samples = facts.format == frame_format::dsss ? dsss_sifs_samples : ofdm_sifs_samples;
    // Two preambles that begin together can look like a step in gain.
    if (is_other_format(facts.outcome) && !(facts.flaws & (overlapped | gain_step)))
        t.kind = turn::undecoded;

    split_mpdus(burst, d_mpdus);
    const auto good = std::find_if(d_mpdus.begin(), d_mpdus.end(),
                                   [](const mpdu_view& mpdu) { return mpdu.fcs_is_good(); });
    if (good == d_mpdus.end()) {
        t.may_trigger = true;
        return t;
    }
    t.may_trigger = std::any_of(d_mpdus.begin(), d_mpdus.end(),
                                [](const mpdu_view& mpdu) { return mpdu.is("trigger"); });
    t.receiver = good->receiver_address();
    t.sender = good->transmitter_address();
    if (t.receiver & group_bit || t.may_trigger)
        return t;
    t.kind = good->is("ack")               ? turn::ack
             : good->is("cts")             ? turn::cts
             : !t.sender                   ? turn::other
             : good->is("rts")             ? turn::rts
             : good->is_block_ack_to_one() ? turn::block_ack
                                           : turn::request;
    return t;
}

std::optional<int64_t> exchange_follower::lateness(const frame_facts& facts) const {
    const int64_t gap_samples = facts.sample_index - d_last.end;
    const double gap_by_time = (facts.time_s - d_last.end_s) * facts.bandwidth_hz;
    if (facts.frequency_hz != d_last.frequency_hz ||
        std::abs(gap_by_time - gap_samples) > tolerance_samples)
        return {};
    return gap_samples - d_last.sifs_samples;
}

std::optional<uint64_t> exchange_follower::sender_by_last(const turn& next,
                                                          int64_t late_samples) const {
    const bool answers = next.kind == (d_last.kind == turn::rts ? turn::cts : turn::ack);
    if (d_last.asks() && answers && next.receiver == d_last.sender)
        return d_last.receiver;
    const bool was_cleared = d_last.kind == turn::cts && d_last.sender;
    if (was_cleared && next.kind == turn::undecoded && std::abs(late_samples) <= tolerance_samples)
        return d_last.receiver;
    return {};
}

void exchange_follower::judge_last(const turn& next, int64_t late_samples) {
    if (!d_held_is_open || (next.kind != turn::ack && next.kind != turn::block_ack))
        return;
    if (d_last.sender.value_or(next.receiver) != next.receiver ||
        !may_be_from(next.receiver, d_held->facts))
        attribute(d_held->facts, {});
    else if (late_samples <= tolerance_samples)
        attribute(d_held->facts, next.receiver);
}

bool exchange_follower::may_be_from(uint64_t address, const frame_facts& facts) const {
    const level& known = d_levels[address % d_levels.size()];
    return known.address != address || facts.power_dbfs <= known.power_dbfs + most_rise_db;
}

} // namespace gr::rffi::phy
