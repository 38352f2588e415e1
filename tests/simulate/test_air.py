"""Who sends what and when, and the truth about it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import air
from rffi import load_dataset
from rffi.address import format_address
from rffi.cli.simulate import main
from rffi.simulate import FIELD_TRAFFIC, MAKES, N210, Air, Campaign, Fleet, Role, Traffic
from rffi.simulate.mac import FRAME_TYPES
from rffi.simulation_mark import is_marked

SHORT = Traffic(["54"], 28, gap_us=10)


def truth_of(campaign, traffic=SHORT):
    return Air(campaign, traffic).whole()[1]


def test_a_mixed_fleet_on_another_channel_is_received_as_the_truth_says():
    fleet = Fleet(4, 2, makes=list(MAKES.values()), addresses_per_radio=3)
    fleet = fleet.under(channel=36, snr_db=40, duplicate_share=0.3)
    traffic = replace(FIELD_TRAFFIC, frame_types=["data", "data", *FRAME_TYPES])
    samples, truth = Air(Campaign(fleet, 30), traffic).whole()
    frames = air.receive(samples).good
    assert list(map(format_address, frames["transmitter_address"])) == list(truth.mac_address)
    assert list(frames["mpdu_bytes"]) == list(truth.length_bytes)
    assert is_marked(frames["mpdu"]).all()
    np.testing.assert_allclose(frames["cfo_hz"], truth.cfo_hz, atol=4e3)
    controls = dict(zip(FRAME_TYPES, [0x08, 0x80, 0x50, 0xC0, 0xA0], strict=True))
    assert list(frames["mpdu"][:, 0]) == list(truth.frame_type.map(controls))
    assert set(truth.frame_type) == set(FRAME_TYPES)
    assert set(truth.groupby("mac_address").size()) == {10}
    assert truth.length_bytes[truth.frame_type == "data"].between(100, 500).all()
    assert truth.length_bytes.nunique() > 8


def test_no_real_frame_bears_the_mark(outside_data):
    for path in [*(outside_data / "radios").glob("*.cs16"), *outside_data.glob("openofdm/*.cs16")]:
        assert not is_marked(air.receive(air.read_cs16(path)).good["mpdu"]).any()


def test_a_day_of_drift_takes_no_more_samples_than_its_frames():
    fleet = Fleet(40).under(duration_s=86_400, receiver=replace(N210, daily_swing_ppm=0))
    samples, truth = Air(Campaign(fleet, 50), SHORT).whole()
    assert len(samples) < 2000 * 800
    np.testing.assert_allclose(truth.time_s, np.arange(2000) * 43.2)
    by_radio = truth.groupby("device_number")
    assert np.sqrt(by_radio.clock_ppm.var().mean()) == pytest.approx(0.2, rel=0.2)
    brief = truth_of(Campaign(Fleet(40), 50)).groupby("device_number")
    assert 30 < brief.cfo_hz.std().median() < 100


def test_a_warming_receiver_moves_every_radio_alike():
    fleet = Fleet(5).under(receiver=replace(N210, warming_ppm=3))
    clocks = truth_of(Campaign(fleet, 100)).groupby("device_number").clock_ppm
    np.testing.assert_allclose(clocks.last() - clocks.first(), -3, atol=0.25)
    np.testing.assert_allclose(
        clocks.first(), [fleet.radio(device).crystal_ppm for device in range(5)], atol=0.2
    )


def test_roles_share_an_address_in_any_proportion_and_come_when_told():
    roles = {
        1: Role(frame_count=500, address_of=0),
        2: Role.deauthenticator(0, at=0.25),
        3: Role.flood(40),
    }
    truth = truth_of(Campaign(Fleet(4), 4500, roles=roles))
    shared = truth[truth.mac_address == Fleet(4).address(0)]
    assert shared.groupby("device_number").size().to_dict() == {1: 4500, 2: 500, 3: 3}
    assert set(np.diff(shared.index[shared.device_number == 2])) <= set(range(1, 25))
    forged = shared[shared.device_number == 3]
    assert set(forged.frame_type) == {"deauthentication"}
    assert list(np.diff(forged.index)) == [1, 1]
    assert forged.index[0] / len(truth) == pytest.approx(0.25, abs=0.01)
    assert truth[truth.device_number == 4].mac_address.nunique() == 40


def test_the_command_makes_an_evil_twin_heard_by_another_receiver(tmp_path):
    files = f"{tmp_path}/a.cf32 --truth {tmp_path}/t.csv --devices 2 --frames 4 --snr 35"
    main(f"recording {files} --frame-type beacon --evil-twin 3:1 --receiver 1 --channel 11".split())
    samples, truth = np.fromfile(tmp_path / "a.cf32", np.complex64), pd.read_csv(tmp_path / "t.csv")
    frames, fleet = air.receive(samples).good, Fleet(3)
    announced = {
        (format_address(frame["transmitter_address"]), bytes(mpdu[38 : 38 + mpdu[37]]).decode())
        for frame, mpdu in zip(frames, frames["mpdu"], strict=True)
    }
    assert announced == {(fleet.address(d), fleet.ssid(s)) for d, s in [(0, 0), (1, 1), (2, 0)]}
    expected_hz = [(fleet.radio(n - 1).crystal_ppm - 2.5) * 2462 for n in truth.device_number]
    np.testing.assert_allclose(truth.cfo_hz, expected_hz, atol=300)
    assert abs(samples[:150].mean()) == pytest.approx(0.1 * 10 ** (-17 / 20), rel=0.1)


def test_a_dataset_has_a_file_for_each_address_and_names_its_conditions(tmp_path):
    options = "--devices 2 --frames 7 --addresses 3 --day 2 --channel 1 --receiver 4"
    main(f"dataset {tmp_path} {options}".split())
    table = load_dataset([tmp_path]).table
    assert sorted(table.groupby("mac_address", observed=True).size()) == [2, 2, 2, 2, 3, 3]
    assert set(table.capture_id) == {"simulated-seed0-place0-take0-day2-channel1-receiver4"}
