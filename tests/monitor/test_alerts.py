"""Attacks from the samples to the alerts, on another day, channel and receiver."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rffi
from rffi.features.traits import readings_dtype, widths_of
from rffi.monitoring.incidents import Incidents
from rffi.monitoring.messages import Alert
from rffi.simulate import Air, Campaign, Receiver, Role, Traffic

OFDM, DSSS = "12", "2"
both_modulations = pytest.mark.parametrize("rate", [OFDM, DSSS])
STRANGER, OTHER_STRANGER = 8, 9


@pytest.fixture
def watch(network, network_model, monitor):
    """Each of `scenes` is the roles of a stretch of air, in which the enrolled radios send too."""

    def run(*scenes, rate=OFDM, fleet=network, options=()):
        fleet = fleet.under(channel=11, receiver=Receiver.numbered(1))
        traffic = Traffic([rate], 60, frame_types=["data", "beacon", "beacon"])
        with Path("air.cf32").open("wb") as file:
            for take, roles in enumerate(scenes):
                campaign = Campaign(fleet, 16, 1, take, range(8), roles=roles)
                Air(campaign, traffic).whole()[0].tofile(file)
        return monitor("--input", "air.cf32", "--channel", 11, "--model", network_model, *options)

    return run


def told(result):
    return [(line["alert"], line["ssid"] or line["mac_address"]) for line in result.lines]


@both_modulations
def test_an_evil_twin_is_one_alert_that_says_why(watch, network, rate):
    Path("roster.csv").write_text(f"address,name\n{network.address(3)},Lobby\n")
    options = ["--devices", "roster.csv", "--on-alert", "cat >> paged; echo paged"]
    result = watch({STRANGER: Role.evil_twin(3)}, rate=rate, options=options)
    (alert,) = result.lines
    assert next(iter(alert.items())) == ("alert", "evil_twin")
    assert (alert["mac_address"], alert["ssid"]) == (network.address(STRANGER), network.ssid(3))
    assert (alert["name"], alert["frame_types"], alert["frequency_hz"]) == (
        "Lobby",
        ["beacon"],
        2462e6,
    )
    assert 15 < alert["snr_db"] < 40
    assert "ppm" in {difference["unit"] for difference in alert["differences"]}
    assert "the SSID of Lobby" in result.log and "paged" in result.log
    assert json.loads(Path("paged").read_text()) == alert
    assert sorted(path.name for path in Path().iterdir()) == ["air.cf32", "paged", "roster.csv"]


def test_radios_without_an_address_do_not_go_unguarded_in_silence(network, monitor):
    preambles = np.concatenate([network.preambles(device, 10) for device in (0, 1)])
    model = rffi.train(rffi.Dataset.from_arrays(preambles, ["hall"] * 10 + ["lobby"] * 10))
    np.zeros(1000, np.complex64).tofile("air.cf32")
    rffi.save_model(model.renamed("hall", network.address(0)), "some.model")
    assert "no address is known for lobby;" in monitor("--input=air.cf32", "--model=some.model").log
    rffi.save_model(model, "none.model")
    with pytest.raises(SystemExit, match="no address is known for hall, lobby;"):
        monitor("--input=air.cf32", "--model=none.model")


def test_a_twin_may_come_and_go_before_the_owner_is_heard(watch, network):
    result = watch({3: Role(0), STRANGER: Role.evil_twin(3, 5)}, {})
    assert told(result) == [("evil_twin", network.ssid(3))]


def test_a_twin_with_a_new_address_for_each_beacon_is_one_alert(watch, network):
    role = replace(Role.evil_twin(3, 150), random_addresses=True)
    assert told(watch({STRANGER: role})) == [("evil_twin", network.ssid(3))]


def test_a_twin_that_takes_the_address_too_is_a_spoofed_address(watch, network):
    result = watch({}, {STRANGER: replace(Role.evil_twin(3, 30), address_of=3)})
    assert told(result) == [("spoofed_address", network.address(3))]


@both_modulations
def test_a_perfect_copy_is_told_by_its_spot(watch, network, rate):
    copy = replace(Role.deauthenticator(3), imitates="everything")
    result = watch({STRANGER: copy}, rate=rate)
    assert told(result) == [("spoofed_address", network.address(3))]
    assert "another spot" in result.lines[0]["reason"]


@both_modulations
def test_neighbours_and_passers_by_raise_nothing(watch, network, rate):
    roles = {
        STRANGER: Role(),
        OTHER_STRANGER: Role.flood(40, "beacon"),
        10: Role(frame_types=["deauthentication"]),
    }
    result = watch(roles, {}, rate=rate)
    assert result.lines == []
    assert f'guarding the SSID "{network.ssid(3)}"' in result.log


def test_one_beacon_is_proof_of_a_twin(watch):
    (alert,) = watch({STRANGER: Role.evil_twin(3, 1)}).lines
    assert (alert["severity"], alert["foreign_frames"]) == ("high", 1)


def test_an_enrolled_radios_further_address_is_a_twin_of_little_weight(watch, network):
    alerts = watch({}, {}, fleet=replace(network, addresses_per_radio=2)).lines
    assert sorted(alert["label"] for alert in alerts) == network.addresses[:8]
    assert {alert["severity"] for alert in alerts} <= {"low", "medium"}


def test_an_impostor_cannot_teach_a_neighbours_ssid(watch, network):
    teacher = Role(40, address_of=3, frame_types=["beacon"], ssid_of=OTHER_STRANGER)
    result = watch({3: Role(0), STRANGER: teacher, OTHER_STRANGER: Role(40)})
    assert told(result) == [("spoofed_address", network.address(3))]
    assert network.ssid(OTHER_STRANGER) not in result.log


@both_modulations
def test_three_forged_deauthentications_alert_and_the_owners_own_do_not(watch, network, rate):
    own = Role(frame_types=["deauthentication", "disassociation"])
    result = watch({2: own, STRANGER: Role.deauthenticator(5, at=0.7)}, rate=rate)
    assert told(result) == [("spoofed_address", network.address(5))]
    assert result.lines[0]["frame_types"] == ["deauthentication"]


def test_forged_deauthentications_do_not_keep_an_ssid_from_being_guarded(watch, network):
    roles = {STRANGER: Role.deauthenticator(3, 8, at=0.0), OTHER_STRANGER: Role.evil_twin(3)}
    assert ("evil_twin", network.ssid(3)) in told(watch(roles))


def test_a_flood_over_several_enrolled_addresses_is_one_alert(watch, network):
    result = watch({}, *({STRANGER: Role.deauthenticator(victim, 6)} for victim in range(4)))
    (alert,) = result.lines
    assert alert["mac_address"] in network.addresses[:4]
    assert set(alert["also"]) < set(network.addresses[:4])


def test_two_attackers_are_two_alerts(watch):
    roles = {STRANGER: Role.deauthenticator(0, 6), OTHER_STRANGER: Role.deauthenticator(1, 6)}
    assert len(watch(roles).lines) == 2


def test_an_incident_is_told_again_when_it_lasts_or_returns(network_model):
    comparer = rffi.load_model(network_model).gallery.comparer
    incidents = Incidents(comparer, repeat_s=3600)
    frames = np.zeros(3, [("reading", readings_dtype(widths_of(comparer.traits)))])

    def told_at(times_s):
        alerts = (
            Alert("spoofed_address", reason="", severity="", time_s=t, frames=frames)
            for t in times_s
        )
        return [alert.time_s for alert in alerts if incidents.fold(alert)[1]]

    assert told_at(range(0, 8000, 61)) == [0, 3660, 7320]
    assert told_at([9000, 9061]) == [9000]
    incidents.acknowledged = {2}
    assert told_at(range(9100, 17000, 200)) == []
