import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rffi import load_dataset
from rffi.cli.simulate import main
from rffi.preamble import training_fields
from rffi.simulate import N210, Campaign, Fleet, air, write_dataset, write_recording


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(arguments):
    main(arguments.split())


def test_dataset_holds_the_fleets_preambles_and_one_capture_for_each_place():
    simulate("dataset d --devices 5 --only 2 4-5 --frames 260 --seed 9 --place 0 3 --late-window")
    dataset, fleet = load_dataset(["d"]), Fleet(5, seed=9)
    assert sorted(set(dataset.table.mac_address)) == [fleet.address(d) for d in (1, 3, 4)]
    rows = (dataset.table.mac_address == fleet.address(3)) & (
        dataset.table.capture_id == "simulated-seed9-place3-take0"
    )
    expected = fleet.preambles(3, 260, place=3, late_window=True)
    np.testing.assert_array_equal(dataset.preambles[rows], expected)


def test_a_datasets_rows_name_their_channel_and_receiver():
    simulate("dataset d --devices 1 --frames 2 --channel 36 --receiver 2")
    row = load_dataset(["d"]).table.iloc[0]
    assert (row.frequency_hz, row.receiver, row.format) == (5180e6, "receiver2", "legacy")


def test_the_command_gives_the_conditions_that_python_does():
    simulate(
        "recording a.cf32 --devices 2 --frames 9 --agc-step 6 --squelch 0.3 --headroom 3 "
        "--duplicates 0.5 --power -3 6 --echo 600 -10 --warming 3"
    )
    receiver = replace(N210, agc_step_db=6, squelch_share=0.3, headroom_db=3, warming_ppm=3)
    fleet = Fleet(2).under(
        receiver=receiver, duplicate_share=0.5, powers_db=[-3, 6], echo=(600, -10)
    )
    expected, _ = air.Air(Campaign(fleet, 9)).whole()
    np.testing.assert_array_equal(np.fromfile("a.cf32", np.complex64), expected)


def test_an_impostor_shares_its_victims_file_turn_by_turn(tmp_path):
    simulate("dataset d --devices 2 --frames 40 --impostor 3:1")
    assert len(list(tmp_path.glob("d/*"))) == 2
    victim = "d/02_00_00_00_00_01_pre.csv"
    senders = pd.read_csv(victim)["Device Number"].to_numpy()
    assert np.count_nonzero(np.diff(senders)) > 20
    preambles = load_dataset([victim]).preambles
    for device in (0, 2):
        expected = Fleet(3).preambles(device, 40)
        np.testing.assert_array_equal(preambles[senders == device + 1], expected)


def test_recording_has_a_burst_wherever_its_truth_says_across_blocks(monkeypatch):
    monkeypatch.setattr(air, "_BLOCK_SAMPLES", 20_000)
    simulate(
        "recording a.cf32 --devices 3 --only 1-2 --frames 20 --impostor 3:2 --truth t.csv "
        "--rate 12 54 MCS2 --aggregate 2 --short-gi --gap 10 --snr 40 --simple"
    )
    samples, truth = np.fromfile("a.cf32", np.complex64), pd.read_csv("t.csv")
    assert truth.groupby(["device_number", "mac_address"]).size().to_dict() == {
        (1, "02:00:00:00:00:01"): 20,
        (2, "02:00:00:00:00:02"): 20,
        (3, "02:00:00:00:00:02"): 20,
    }
    assert set(truth.rate) == {"12", "54", "mcs2"}
    for start, snr_db in zip(truth.sample_index, truth.snr_db, strict=True):
        match = np.correlate(samples[start + 182 : start + 266], training_fields()[192:256])
        assert abs(np.abs(match).argmax() - 10) <= 3
        before, during = samples[start - 180 : start - 20], samples[start + 8 : start + 312]
        assert 20 * np.log10(during.std() / before.std()) == pytest.approx(snr_db, abs=1.5)


@pytest.mark.parametrize(
    ("name", "dtype", "zero", "step"),
    [("cs16", "<i2", 0, 1 / 32768), ("cs8", "i1", 0, 1 / 128), ("cu8", "u1", 128.0, 1 / 128)],
)
def test_integer_formats_hold_the_same_samples_unclipped(name, dtype, zero, step):
    simulate("recording a.cf32 --devices 30 --frames 2")
    simulate(f"recording a.bin --devices 30 --frames 2 --format {name}")
    exact, stored = (
        np.fromfile("a.cf32", np.float32),
        (np.fromfile("a.bin", dtype) - float(zero)) * step,
    )
    gain = stored @ exact / np.sum(exact.astype(float) ** 2)
    assert 0.2 < gain < 1
    np.testing.assert_allclose(stored, gain * exact, atol=0.6 * step)


@pytest.mark.parametrize(("write", "name"), [(write_dataset, "d{}"), (write_recording, "{}.cs8")])
def test_memory_does_not_grow_with_the_number_of_frames(write, name, monkeypatch):
    monkeypatch.setattr(air, "_BLOCK_SAMPLES", 200_000)
    peaks = []
    for frames in (500, 2000):
        tracemalloc.start()
        write(name.format(frames), Campaign(Fleet(1), frames))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("arguments", "existing"),
    [
        ("dataset . --frames 1", "02_00_00_00_00_07_pre.csv"),
        ("recording a.cs16", "a.cs16"),
        ("recording a.cs16 --truth t.csv", "t.csv"),
    ],
)
def test_existing_files_are_kept_and_nothing_else_is_written(arguments, existing, tmp_path):
    (tmp_path / existing).write_text("precious")
    with pytest.raises(SystemExit, match=f"{existing}: exists"):
        simulate(arguments)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {existing: "precious"}


def test_an_interrupted_run_leaves_no_partial_dataset(tmp_path, monkeypatch):
    def interrupt(columns):
        assert not list(tmp_path.glob("*.csv"))  # Not even a kill would leave one.
        raise KeyboardInterrupt

    monkeypatch.setattr("rffi.simulate.dataset.format_rows", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(tmp_path, Campaign(Fleet(3), 5), jobs=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recording a.iq", "name a format"),
        ("recording a.cs8 --rate 10", "no rate '10'"),
        ("recording a.cs8 --length 27", "28 to 4095 bytes"),
        ("recording a.cs8 --aggregate 2", "need a rate such as mcs0"),
        ("recording a.cs8 --rate mcs0 --length 4000 --aggregate 2", "5.484 ms"),
        ("recording a.cs8 --gap 1e9", "microseconds"),
        ("recording a.cs8 --snr nan", "not a number"),
        ("recording a.cs8 --length 500-100", "not a length"),
        ("recording a.cs8 --frame-type ack", "no frame type 'ack'"),
        ("recording a.cs8 --channel 37", "channel 37"),
        ("recording a.cs8 --truth ./a.cs8", "two outputs"),
        ("recording /dev/full --format cs8 --frames 1 --truth t.csv", "/dev/full: cannot write"),
        ("recording a.cs8 --squelch 2", "share of 0 to 1"),
        ("recording a.cs8 --agc-step 1e9", "up to 100 dB"),
        ("dataset . --echo 1e9 -10", "within 5000 ns"),
        ("dataset . --echo 600 1e9", "up to 20 dB"),
        ("dataset . --power 0 1e9", "up to 20 dB"),
        ("dataset . --make nokia", "no make 'nokia'"),
        ("dataset . --addresses 65", "1 to 64 addresses"),
        ("dataset . --warming 1e6", "up to 100 ppm"),
        ("dataset . --duration 1e9", "up to a year"),
        ("dataset . --frames 0", "from 1 up"),
        ("dataset . --frames 2000000000", "MB are free"),
        ("dataset . --devices 1000000000", "65535 devices"),
        ("dataset . --only 5-11", "no radio 11"),
        ("dataset . --only 5-2", "not a radio"),
        ("dataset . --impostor 2:11", "no radio 11"),
        ("dataset . --impostor 2:2", "two different radios"),
        ("dataset . --impostor 2:3 2:4", "two addresses"),
    ],
)
def test_bad_options_are_refused_with_their_cause(arguments, cause, tmp_path, capsys):
    with pytest.raises(SystemExit) as refusal:
        simulate(arguments)
    assert cause in f"{refusal.value.code} {capsys.readouterr().err}"
    assert not list(tmp_path.iterdir())
