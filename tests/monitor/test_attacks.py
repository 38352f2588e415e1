"""Attacks that try to hide, and owners who look like them, on frames of the simulator."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import rffi
from captures import capture, rows, table
from gnuradio import blocks, gr
from gnuradio import rffi as blocks_of
from rffi.models import Model
from rffi.simulate import Campaign, Fleet, Role, Traffic, write_recording
from situations import heard
from staging import announcing, edited, sent_by, together, watched

FLEET = Fleet(6, seed=11)
OWNERS, CLIENT, FIRST, SECOND = range(3), 3, 4, 5
VICTIM = FLEET.address(0)
BEACONS = Traffic(["6"], 60, frame_types=["beacon"])
SPOOFED, TWIN, UNVERIFIABLE = "spoofed_address", "evil_twin", "unverifiable"
DEAUTHENTICATION = {"frame_type": "deauthentication", "ssid": "", "security": ""}
DATA = {"frame_type": "data", "ssid": "", "security": "", "role": "client"}


@cache
def pool(place):
    return announcing(heard(Campaign(FLEET, 60 if place else 24, place), BEACONS))


def sent(device, count, start_s=0.0, every_s=1.0, place=1, **columns):
    """Beacons of the office's SSID, unless the columns say otherwise. A long run repeats frames."""
    own = sent_by(pool(place), device)
    times_s = start_s + every_s * np.arange(count) + device / 1000
    return edited(own.select(np.arange(count) % len(own)), time_s=times_s, **columns)


def office(count=20, **options):
    return together(*(sent(owner, count, **options) for owner in OWNERS))


@cache
def model():
    return rffi.train(together(office(24, place=0), sent(CLIENT, 24, place=0, **DATA)))


def model_of_release_2():
    return Model(model().feature_set.name, model().enrolment, model().settings)


def alerts_of(*parts, known=model, **options):
    return watched(known(), together(*parts), **options)[0]


def told(*parts, **options):
    return [(alert.kind, alert.mac_address) for alert in alerts_of(*parts, **options)]


@pytest.mark.parametrize("every_s", [1, 3600])
@pytest.mark.parametrize(
    "columns", [DEAUTHENTICATION, {"acts_on_station": "channel_switch"}], ids=["leave", "switch"]
)
def test_frames_that_act_on_a_station_count_at_any_pace(every_s, columns):
    busy = together(*(sent(0, 100, turn * every_s, 0.009) for turn in range(4)))
    assert told(busy, sent(FIRST, 3, every_s, every_s, address=VICTIM, **columns)) == [
        (SPOOFED, VICTIM)
    ]
    assert told(busy, sent(0, 4, 0, every_s, **columns)) == []


def test_an_owners_data_does_not_drown_a_clones_beacons():
    busy = sent(0, 1000, 0, 0.001, **DATA)
    assert told(busy, sent(FIRST, 10, 0, 0.1, address=VICTIM)) == [(SPOOFED, VICTIM)]
    assert told(busy, sent(0, 10, 0, 0.1)) == []


@pytest.mark.parametrize("every_s", [1, 3600])
def test_they_count_at_any_pace_when_they_are_spoilt(every_s):
    forged = sent(FIRST, 5, 1, every_s, address=VICTIM, flaws="overlapped", **DEAUTHENTICATION)
    assert told(office(), forged) == [(UNVERIFIABLE, VICTIM)]


@pytest.mark.parametrize("address", [VICTIM, FLEET.address(FIRST)])
def test_a_run_of_beacons_with_a_bad_fcs_is_unverifiable(address):
    corrupt = sent(FIRST, 40, every_s=0.5, address=address, flaws="bad_fcs")
    assert told(office(), corrupt) == [(UNVERIFIABLE, address)]


@pytest.mark.parametrize(("level_dbfs", "kinds"), [(-20.0, [UNVERIFIABLE]), (-45.0, [])])
def test_a_sender_that_is_loud_and_noisy_is_not_far_away(level_dbfs, kinds):
    noisy = sent(FIRST, 40, 0, 0.5, address=VICTIM, flaws="overlapped", snr_db=4.0)
    scene = edited(office(), level_dbfs=-22.0, snr_db=27.0), edited(noisy, level_dbfs=level_dbfs)
    assert [alert.kind for alert in alerts_of(*scene)] == kinds


def test_bit_errors_in_an_owners_beacons_accuse_nobody():
    flipped = [f"{VICTIM[:3]}{n:02x}{VICTIM[5:]}" for n in range(1, 41)]
    errors = [
        sent(0, 40, flaws="bad_fcs", address=flipped),
        sent(1, 10, every_s=4, flaws="bad_fcs", ssid="Office"),
        sent(2, 10, every_s=4, flaws="bad_fcs", security="wep"),
        sent(FIRST, 40, flaws="bad_fcs", ssid="cafe"),
    ]
    assert told(office(40), *errors) == []


def test_frames_that_were_only_attributed_to_an_owner_raise_nothing():
    inferred = {"address": VICTIM, "label_source": "exchange", **DATA}
    assert told(office(), sent(FIRST, 60, **inferred)) == []
    assert told(office(), sent(0, 60, flaws="overlapped", **inferred)) == []


def test_a_twin_cannot_hide_past_the_networks_that_the_receiver_lists():
    many = sent(FIRST, 16, ssid="cafe|", security="open|unlisted")
    assert told(office(), many) == [(UNVERIFIABLE, FLEET.address(FIRST))]


ATTACKS = {
    "deauthentication": {"address": VICTIM, **DEAUTHENTICATION},
    "clone": {"address": VICTIM},
    "twin": {},
}


@pytest.mark.parametrize("every_s", [0.1, 1, 15])
@pytest.mark.parametrize("columns", ATTACKS.values(), ids=ATTACKS)
def test_two_attackers_who_take_turns_are_two_incidents(columns, every_s):
    first, second = (sent(each, 16, 0, every_s, **columns) for each in (FIRST, SECOND))
    alerts = alerts_of(office(16, every_s=every_s), first, second)
    assert len({alert.incident for alert in alerts}) == 2
    (alone,) = {alert.incident for alert in alerts_of(office(16, every_s=every_s), first)}
    assert alone == 1


@pytest.mark.parametrize("columns", ATTACKS.values(), ids=ATTACKS)
def test_a_flood_does_not_hide_a_second_attacker(columns):
    flood, second = sent(FIRST, 600, 0, 0.02, **columns), sent(SECOND, 6, 3, **columns)
    assert len(alerts_of(office(12), flood, second)) == 2


@pytest.mark.parametrize("known", [model, model_of_release_2])
def test_a_flood_of_ssids_does_not_hide_a_twin(known):
    names = [f"free-{number}" for number in range(2200)]
    addresses = [f"0a:00:00:00:{number >> 8:02x}:{number & 255:02x}" for number in range(2200)]
    flood = sent(SECOND, 2200, 0, 0.005, address=addresses, ssid=names)
    twin = sent(FIRST, 1, start_s=10)
    assert told(office(12), flood, twin, known=known) == [(TWIN, FLEET.address(FIRST))]


def test_a_model_of_release_2_learns_the_ssid_and_its_security():
    alerts, notices = watched(model_of_release_2(), office())
    assert not alerts and notices[0].kind == "unguarded" and VICTIM in notices[0].text
    assert {n.mac_address for n in notices if n.kind == "guarding"} == set(FLEET.addresses[:3])
    weaker = sent(0, 1, start_s=21, security="open")
    assert told(office(), weaker, known=model_of_release_2) == [(TWIN, VICTIM)]


def test_an_impostor_cannot_teach_it_a_neighbours_ssid():
    teacher, neighbour = sent(FIRST, 40, address=VICTIM, ssid="cafe"), sent(SECOND, 40, ssid="cafe")
    others = sent_by(office(40), 1, 2)
    alerts, notices = watched(model_of_release_2(), together(others, teacher, neighbour))
    assert [(alert.kind, alert.mac_address) for alert in alerts] == [(SPOOFED, VICTIM)]
    assert not any("cafe" in notice.text for notice in notices)


@pytest.mark.parametrize("known", [model, model_of_release_2])
def test_batches_change_no_alert(known):
    scene = together(
        office(),
        sent(FIRST, 8, 8, ssid="OFFICE"),
        sent(CLIENT, 8, 12),
        sent(SECOND, 6, 5, 2, address=VICTIM, **DEAUTHENTICATION),
        sent(SECOND, 20, 0, 0.2, address=FLEET.address(1), flaws="bad_fcs"),
    )
    first, *others = (
        [alert.to_json() for alert in watched(known(), scene, batch)[0]] for batch in (999, 13, 2)
    )
    assert {json.loads(line)["alert"] for line in first} == {SPOOFED, TWIN, UNVERIFIABLE}
    assert others == [first, first]


def test_a_perfect_copy_is_told_by_its_spot_unless_the_owner_is_heard_there():
    there = heard(Campaign(FLEET.under(day=1), 7, 2, devices=[0]), BEACONS)
    there = announcing(edited(there, capture_id=pool(1).table["capture_id"][0]))
    forged = edited(there.select(range(3)), time_s=[12.1, 12.2, 12.3], **DEAUTHENTICATION)
    (alert,) = alerts_of(office(), sent(0, 2, 3.5, **DEAUTHENTICATION), forged)
    assert "another spot" in alert.reason and alert.foreign_frames == 3
    assert told(office(), edited(there.select(range(3, 7)), time_s=np.r_[4.5:8]), forged) == []


def client_and_repeater(count, place, **columns):
    columns = DATA | {"address": FLEET.address(CLIENT), "place": place} | columns
    return together(sent(CLIENT, count, **columns), sent(SECOND, count - 4, **columns))


def test_a_client_and_its_repeater_can_both_be_kept():
    address = FLEET.address(CLIENT)
    enrolment = together(office(24, place=0), client_and_repeater(24, 0))
    later = office(), client_and_repeater(24, 1), client_and_repeater(10, 1, **DEAUTHENTICATION)
    one = rffi.train(enrolment)
    assert f"--keep-both {address}" in " ".join(one.remarks())
    assert set(told(*later, known=lambda: one)) == {(SPOOFED, address)}

    both = rffi.train(enrolment, keep_both=[address.upper()])
    assert not any("Two radios" in remark for remark in both.remarks())
    assert told(*later, known=lambda: both) == []
    forged = sent(FIRST, 6, 12, address=address, **DEAUTHENTICATION)
    assert told(*later[:2], forged, known=lambda: both) == [(SPOOFED, address)]

    again = both.extended(together(*later[:2]), keep_both=[address])
    assert list(again.labels) == list(both.labels)
    for kept, gone in (address, f"{address} (2)"), (f"{address} (2)", address):
        networks = both.without(gone).renamed(kept, "phone").networks
        assert networks.query("address == @address")[["label", "role"]].to_numpy().tolist() == [
            ["phone", "client"]
        ]


@pytest.fixture
def attacked(network):
    """Neither the twin nor the deauthenticator's victim is the first radio."""
    roles = {8: Role.evil_twin(3, 4), 9: Role.deauthenticator(5, 6)}
    campaign = Campaign(network, 8, 1, devices=range(8), roles=roles)
    write_recording(Path("air.cf32"), campaign, Traffic(["12"], 60, frame_types=["beacon"]))
    return {(TWIN, network.address(8)), (SPOOFED, network.address(5))}


@pytest.mark.parametrize("selection", ["--devices roster.csv", "--label desk --mac {}"])
def test_a_capture_of_some_radios_still_guards_all(network, network_model, attacked, selection):
    Path("roster.csv").write_text(f"address\n{network.address(0)}\n")
    options = f"--model {network_model} {selection.format(network.address(0))}"
    capture(f"--input air.cf32 --channel 6 --output data {options}")
    alerts = map(json.loads, Path("data/alerts.jsonl").read_text().splitlines())
    assert {(alert["alert"], alert["mac_address"]) for alert in alerts} == attacked
    assert [row["MAC_address"] for row in rows("data")] == [network.address(0)] * 8
    assert [row["mac_address"] for row in table("data/verdicts.csv")] == [network.address(0)] * 8


@pytest.mark.parametrize(("selected", "verdicts"), [(0, 74), (1, 8)])
def test_so_does_the_identifier_block(network, network_model, attacked, selected, verdicts):
    graph, alerts = gr.top_block(), []
    identifier = blocks_of.identifier(network_model, on_alert=alerts.append)
    receiver = blocks_of.receiver(network.addresses[:selected], 2437e6)
    graph.connect(blocks.file_source(gr.sizeof_gr_complex, "air.cf32"), receiver, identifier)
    graph.run()
    identifier.raise_error()
    assert {(alert.kind, alert.mac_address) for alert in alerts} == attacked
    assert sum(identifier.counters().values()) == verdicts + len(alerts)
