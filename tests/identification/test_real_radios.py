import numpy as np
import pandas as pd
import pytest

import rffi
from air import read_cs16
from fleets import accuracy, share
from rffi.features.hardware import RADIO_COLUMNS, TRANSIENT_COLUMNS
from rffi.monitoring.replay import replay
from situations import (
    ACCESS_POINT,
    ROLES,
    from_one_recording,
    real_impostors,
    real_radios,
    real_recordings,
    real_verdicts,
    received,
)
from staging import edited


@pytest.fixture(scope="module")
def esp32s(outside_data):
    return rffi.load_dataset(outside_data / "smorffi", "hardware")


@pytest.fixture(scope="module")
def recordings(outside_data):
    return real_recordings(outside_data)


def test_leave_one_out_knows_the_esp32s(esp32s):
    rows = np.arange(len(esp32s))
    predictions = pd.concat(
        rffi.train(esp32s.select(rows != row)).predict(esp32s.select([row])) for row in rows
    )
    assert len(predictions) == 27
    assert share(predictions, "match") >= 26 / 27
    assert accuracy(predictions) >= 26 / 27


def test_the_device_at_a_deep_notch_is_as_steady_as_the_others(esp32s):
    features = esp32s.features["hardware"]
    assert features["noise_db"].max() < -21  # one of its frames slips by half a sample
    spread = features[list(RADIO_COLUMNS)].groupby(esp32s.table["mac_address"]).std()
    notched = spread.loc["24:d7:eb:38:c8:d8"]
    assert (notched < 1.3 * spread.drop(notched.name).max()).all()


def test_the_settled_offset_and_the_transient_are_as_measured_by_other_means(esp32s):
    means = esp32s.features["hardware"].groupby(esp32s.table["mac_address"]).mean()
    assert means["cfo_hz"].to_numpy() == pytest.approx([-16e3, -37e3, -30e3], abs=1.2e3)
    assert means["transient_16_hz"].between(104e3, 124e3).all()


def test_the_access_point_agrees_between_recordings(recordings):
    own = recordings.select(recordings.table["label"] == ACCESS_POINT)
    features = rffi.feature_set("hardware").transform(own.preambles)
    means = features.groupby(own.table["capture_id"]).median()
    spread = means.std()
    assert len(means) == 11
    assert spread["cfo_hz"] < 1000
    assert (spread[list(TRANSIENT_COLUMNS)] < 1200).all()
    assert spread["droop_db"] < 0.03
    assert (spread[["iq_image_re", "iq_image_im"]] < 0.0035).all()
    assert (spread[["compression_re", "compression_im"]] < 0.007).all()


@pytest.mark.parametrize("features", ["whole-frame", "hardware"])
def test_real_radios_keep_their_frames_and_pass_for_no_other(recordings, features):
    verdicts, alerts = real_verdicts(recordings, features)
    own, left_out, swapped = (verdicts[verdicts["role"] == role] for role in ROLES)
    matched = (own["verdict"] == "match").groupby([own["label"], own["trial"]]).mean()
    assert len(matched) == 5 * 4
    assert matched.mean() > 0.95
    assert matched.groupby("label").mean().min() >= 0.85
    assert (left_out["verdict"] == "unknown").groupby(left_out["label"]).mean().min() >= 0.9
    assert share(swapped, "match") < 0.05
    assert alerts == []


@pytest.mark.parametrize("features", ["whole-frame", "hardware"])
def test_any_one_recording_knows_the_access_point_in_all_others(recordings, esp32s, features):
    for model, verdicts, alerts in from_one_recording(recordings, features):
        assert share(verdicts, "match") > 0.9
        assert share(verdicts[verdicts["other_medium"]], "match") > 0.85
        assert alerts == []
        assert share(model.predict(esp32s), "unknown") == 1


def test_a_real_radio_is_caught_even_on_its_victims_carrier(outside_data):
    pairs = real_impostors(real_radios(outside_data))
    as_they_are, tuned = pairs.groupby("is_tuned")[["alert", "match"]].mean().itertuples()
    assert len(pairs) == 2 * 20
    assert as_they_are.alert >= 0.93
    assert tuned.alert >= 0.8
    assert tuned.match <= 0.15


def test_three_deauthentications_give_away_a_real_radio_even_if_it_switches_antennas(outside_data):
    radios = {address: own for address, (_, own) in real_radios(outside_data).items()}
    alerts = pd.DataFrame(0, list(radios), list(radios))
    for victim, own in radios.items():
        model = rffi.train(own)
        for sender, frames in radios.items():
            three = edited(frames.select(range(3)), victim, frame_type="deauthentication")
            alerts.loc[victim, sender] = len(replay(model, three).alerts)
    assert not np.diag(alerts).any()
    assert np.count_nonzero(alerts == 1) >= 19


@pytest.mark.parametrize("features", ["placement", "paper"])
def test_no_feature_set_accuses_the_access_point_of_moving(recordings, features):
    assert [alerts for _, _, alerts in from_one_recording(recordings, features)] == [[]] * 11


def test_a_receivers_phase_noise_is_no_flaw(outside_data):
    heard = received(read_cs16(outside_data / "ledger/noisy-receiver/air.cs16"), "noisy")
    assert list(heard.table["flaws"]) == [""] * 40
