"""Channels anywhere in a recording, and the advice when the options miss them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

from captures import A, B, C, capture, column, preamble, rows, scene, table, write_sigmf
from gnuradio.rffi.inputs.recordings.labels import Labels, LabelSpan
from rffi.cli.simulate import main as simulate

SAMPLES, STARTS = scene([A] * 4)


def placed(samples, rate_hz, offset_hz=0.0, bandwidth_hz=20e6):
    fast = scipy.signal.resample(samples, round(len(samples) * rate_hz / bandwidth_hz))
    return (fast * np.exp(2j * np.pi * offset_hz / rate_hz * np.arange(len(fast)))).astype("c8")


THREE_CHANNELS = sum(placed(SAMPLES, 80e6, offset_hz) for offset_hz in (-20e6, 5e6, 30e6))


def test_three_channels_fill_one_folder():
    senders = {2412e6: A, 2437e6: B, 2462e6: C}
    narrow = {hz: scene([address] * 4, seed=1)[0] for hz, address in senders.items()}
    wide = sum(placed(samples, 80e6, hz - 2437e6) for hz, samples in narrow.items())
    keys = ("sample_start", "freq_lower_edge", "freq_upper_edge", "label")
    notes = [dict(zip(keys, (0, 2452e6, 2472e6, "top"), strict=True))]
    write_sigmf("air", wide, captures=[{"frequency": 2437e6}], annotations=notes, sample_rate=80e6)
    others = "--frame-log log.csv --annotate --bursts whole"
    capture(f"--input air.sigmf-meta --channel 1 6 11 --output data {others}")
    ids = set()
    for (hz, samples), label in zip(narrow.items(), ("", "", "top"), strict=True):
        found = [row for row in rows("data") if float(row["frequency_hz"]) == hz]
        assert column(found, "label", str) == [label] * 4
        assert column(found, "sample_index") == (4 * STARTS).tolist()
        error = preamble(found[0]) - samples[332:620]
        assert np.mean(np.abs(error) ** 2) < 0.01 * np.mean(np.abs(samples[332:620]) ** 2)
        ids |= set(column(found, "capture_id", str))
    assert len(ids) == 3
    assert sorted(column(table("log.csv"), "frequency_hz", float)) == sorted([*senders] * 4)
    assert len(json.loads(Path("air.sigmf-meta").read_text())["annotations"]) == 13
    capture("--input whole.sigmf-meta --output again")
    places = [{(r["label"], r["frequency_hz"]) for r in rows(f)} for f in ("again", "data")]
    assert places[0] == places[1] and len(rows("again")) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--channel 1", "holds 2427 to 2447 MHz, and the 20 MHz channel at 2412 MHz does not"),
        ("--channel 37", "no 20 MHz Wi-Fi channel 37"),
        ("--channel 42", "no 20 MHz Wi-Fi channel 42"),
        ("--channel 6g3", "no 20 MHz Wi-Fi channel 6g3"),
        ("--channel 233", "every fourth from 6g1 to 6g233"),
        ("--channel 6G1", "channel at 5955 MHz"),
        ("--channel 6g2", "channel at 5935 MHz"),
        ("--channel 6g233", "channel at 7115 MHz"),
    ],
)
def test_a_channel_that_is_not_there_is_refused(options, message, capsys):
    write_sigmf("air", SAMPLES, captures=[{"frequency": 2437e6}])
    with pytest.raises(SystemExit) as stop:
        capture(f"--input air.sigmf-meta --output data {options}")
    assert message in f"{stop.value}{capsys.readouterr().err}"
    assert not Path("data").exists()


@pytest.mark.parametrize(("bandwidth_hz", "rate_hz"), [(10e6, 10e6), (5e6, 5e6), (10e6, 25e6)])
def test_narrow_channels_keep_their_units(bandwidth_hz, rate_hz):
    placed(SAMPLES, rate_hz, 20e3, bandwidth_hz).tofile("air.cf32")
    options = f"--bandwidth {bandwidth_hz} --sample-rate {rate_hz} --channel 178"
    capture(f"--input air.cf32 --output data {options}")
    found = rows("data")
    assert column(found, "sample_index") == (STARTS * rate_hz / bandwidth_hz).tolist()
    assert column(found, "time_s", float) == pytest.approx(STARTS / bandwidth_hz)
    assert column(found, "frame_cfo_hz", float) == pytest.approx([20e3] * 4, abs=500)
    assert column(found, "rate_mbps", float) == [12 * bandwidth_hz / 20e6] * 4
    assert column(found, "frequency_hz", float) == [5890e6] * 4


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (placed(SAMPLES, 25e6), "", "sample rate is 25 MS/s, not 20"),
        (SAMPLES, "--sample-rate 40e6", "sample rate is 20 MS/s, not 40"),
        (placed(SAMPLES, 20e6, 0, 10e6), "", "channel is 10 MHz wide"),
        (1j * SAMPLES.conj(), "", "I and Q are swapped"),
        (placed(SAMPLES, 40e6, 5e6), "--sample-rate 40e6 --center-frequency 2432e6", "5 MHz above"),
        (placed(SAMPLES, 40e6, -7e6).conj(), "--sample-rate 40e6 --channel 6", "7 MHz below"),
        (THREE_CHANNELS, "--sample-rate 80e6 --center-frequency 2432e6", "with --channel"),
    ],
    ids=["faster", "slower", "narrow", "swapped", "off_centre", "swapped_and_off_centre", "three"],
)
def test_the_summary_names_the_cause_and_options_that_mend_it(samples, options, cause, capsys):
    samples.tofile("air.cf32")
    capture(f"--input air.cf32 --output data {options}")
    advice = " ".join(capsys.readouterr().out.partition("Nothing was recorded.")[2].split())
    assert cause in advice and "802.11b" not in advice
    mends = re.findall(r"with (--[a-z-]+(?: \d[\de.]*\d| \d)?)", advice)
    capture(f"--input air.cf32 --output data {options} {' '.join(mends)}")
    assert len(rows("data")) == 4


def test_802_11b_in_echoes_gives_rows_on_its_own_channel_only():
    simulate(["recording", "made.cf32", "--devices", "20", "--frames", "1", "--rate", "1", "2"])
    placed(np.fromfile("made.cf32", np.complex64), 60e6).tofile("air.cf32")
    tuning = "--sample-rate 60e6 --center-frequency 2437e6 --channel 3 4 5 6 9"
    capture(f"--input air.cf32 --output data {tuning}")
    found = [row for path in Path("data").glob("*.csv") for row in table(path)]
    assert column(found, "frequency_hz", float) == [2437e6] * 20


@pytest.mark.parametrize("rate", ["1", "11"])
def test_swapped_802_11b_does_not_pass_for_sound(rate, capsys):
    simulate(f"recording made.cf32 --devices 4 --frames 2 --rate {rate}".split())
    (1j * np.fromfile("made.cf32", np.complex64).conj()).tofile("air.cf32")
    for folder, options in [("wrong", ""), ("right", "--swap-iq")]:
        capture(f"--input air.cf32 --output {folder} {options}")
        assert ("I and Q are swapped" in capsys.readouterr().out) == (folder == "wrong")
        flaws = [row["flaws"] for path in Path(folder).glob("*.csv") for row in table(path)]
        assert flaws == ([""] * 8 if options else ["mirrored"] * 8 * (rate == "1"))


def test_a_sink_that_asks_while_another_looks_up_gets_the_label_too():
    def ask():
        return labels.at(np.array([5]), np.array([2437e6]))[0]

    class Interrupted(LabelSpan):
        @property
        def label(self):
            if not answers:
                answers.append(None)
                answers[0] = ask()
            return "top"

    labels, answers = Labels([Interrupted(0, 10, "")], 0), []
    assert [ask(), *answers] == ["top", "top"]
