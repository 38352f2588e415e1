"""The simulator and the receiver, each written from the standard, against each other."""

import json

import numpy as np
import pandas as pd
import pytest

import air
from gnuradio.rffi.cli.capture import main as capture
from rffi.address import format_address
from rffi.cli.classify import main as classify
from rffi.simulate import Campaign, Conditions, Fleet, Traffic, write_recording
from rffi.simulate.transmitter import ht_frame


@pytest.mark.parametrize("name", ["6.5", "7.2", "19.5", "26", "65"])
def test_a_real_ht_frame_is_what_we_make_of_its_bytes(name, outside_data):
    samples = air.read_cs16(outside_data / "openofdm" / f"conducted_dot11n_{name}mbps.cs16")
    frames = air.receive(samples).good
    real = frames[frames["mcs"] >= 0][0]
    psdus = np.tile(real["mpdu"][: real["mpdu_bytes"]], (127, 1))
    seeds = np.arange(1, 128)
    ours = ht_frame(psdus, int(real["mcs"]), short_gi=bool(real["short_gi"]), scrambler_seed=seeds)
    theirs = air.shifted(samples[real["sample_index"] :][: ours.shape[1]], -real["cfo_hz"])

    def data_points(burst):
        """Equalised by HT-LTF, pilots included."""
        guard = 8 if real["short_gi"] else 16
        starts = [656 - 2, *range(720 + guard - 2, burst.shape[-1], 64 + guard)]
        spectra = np.fft.fft(burst[..., np.add.outer(starts, range(64))])[..., np.r_[-28:0, 1:29]]
        return spectra[..., 1:, :] / spectra[..., :1, :]

    ours, theirs = data_points(ours), data_points(theirs)
    common_phase = np.angle(np.sum(theirs * ours.conj(), axis=-1, keepdims=True))
    errors = np.mean(np.abs(theirs * np.exp(-1j * common_phase) - ours) ** 2, axis=-1)
    assert errors.max(axis=-1).min() < 0.01  # for the scrambler seed that the radio used


def test_every_simulated_burst_is_received_where_and_as_the_truth_says(tmp_path):
    rates = ["6", "18", "36", "54", "mcs0", "mcs4", "mcs7"]
    campaign = Campaign(Fleet(6, seed=1, conditions=Conditions(snr_db=45)), 15, impostors={5: 0})
    traffic = Traffic(rates, length_bytes=301, gap_us=16, short_gi=True, subframes=3)
    write_recording(tmp_path / "a.cs16", campaign, traffic, truth_path=tmp_path / "truth.csv")

    truth = pd.read_csv(tmp_path / "truth.csv")
    reception = air.receive(air.read_cs16(tmp_path / "a.cs16"))
    assert len(reception.good) == np.where(truth.rate.str.startswith("mcs"), 3, 1).sum()
    rows = reception.frames[reception.frames["selected"]]
    assert [format_address(a) for a in rows["transmitter_address"]] == list(truth.mac_address)
    np.testing.assert_allclose(rows["sample_index"], truth.sample_index, atol=3)
    settled_hz = [campaign.fleet.radio(number - 1).cfo_hz for number in truth.device_number]
    np.testing.assert_allclose(rows["cfo_hz"], settled_hz, atol=5e3)


@pytest.mark.parametrize(
    ("name", "rate"), [("a.cf32", "6"), ("a.cs16", "mcs2"), ("a.cs8", "vht2"), ("a.cu8", "12")]
)
def test_a_capture_of_a_simulated_recording_is_reported_as_simulated(name, rate, tmp_path):
    write_recording(tmp_path / name, Campaign(Fleet(2), 30), Traffic([rate]))
    capture(["--input", str(tmp_path / name), "--output", str(tmp_path / "d")])
    classify(["evaluate", str(tmp_path / "d"), "--json", str(tmp_path / "results.json")])
    assert json.loads((tmp_path / "results.json").read_text())["simulated"] is True
