"""Rows whose device comes from their exchange, from the user, or from the recording's path."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import bursts
import rffi
from captures import A, B, capture, column, record_scene, records, rows, table
from exchanges import DIFS, ack, data, scene
from gnuradio.rffi.capture.path_pattern import PathPattern
from rffi.errors import RffiError
from rffi.simulate import BusyAir, Fleet
from rffi.simulate.mac import a_mpdu, management_frame
from rffi.simulate.transmitter import ht_frame


def cells(folder, *names):
    return [tuple(row[name] for name in names) for row in rows(folder)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [(A, "exchange"), (A, "header"), (B, "exchange")]),
        ("--label lab-{address}", [(A, "exchange"), (A, "header"), (B, "exchange")]),
        (f"--mac {B}", [(B, "exchange")]),
        ("--label phone", [(A, "given")]),
        ("--count 5", [(A, "header")]),
    ],
)
def test_exchanges_give_rows_once(options, expected):
    (scene(bursts.ht_two_streams, ack(A), DIFS, data(A, B), ack(A)) / 8).tofile("air.cf32")
    for _ in range(2):
        capture(f"--input air.cf32 --output data {options}")
        assert cells("data", "MAC_address", "label_source") == expected
    (capture_id,) = set(column(rows("data"), "capture_id", str))
    assert capture_id.startswith("simulated")


def test_such_rows_get_verdicts_but_neither_enrol_nor_accuse():
    fleet = Fleet(4, seed=2)
    busy_air = BusyAir(fleet, 0.05, networks=1, reach_m=8, two_stream_share=0)
    (busy_air.whole()[0] / 16).tofile("air.cf32")
    capture("--input air.cf32 --channel 6 --output data")
    dataset = rffi.load_dataset("data")
    is_inferred = (dataset.table["label_source"] == "exchange").to_numpy()
    model, of_headers = rffi.train(dataset), rffi.train(dataset.select(~is_inferred))
    assert model.profiles["frame_count"].tolist() == of_headers.profiles["frame_count"].tolist()
    assert set(dataset.without_flaws().table["label_source"]) == {"header"}
    verdicts = model.predict(dataset.select(is_inferred).select(np.arange(40)))["verdict"]
    assert (verdicts == "match").mean() > 0.8

    rffi.save_model(model, "lab.model")
    asker, victim = "02:11:11:11:11:11", fleet.address(0)
    exchanges = [data(asker, victim), ack(asker), DIFS] * 30
    (scene(*exchanges) / 8).tofile("forged.cf32")
    capture("--input forged.cf32 --channel 6 --output watched --model lab.model")
    claimed = [row for row in table("watched/verdicts.csv") if row["mac_address"] == victim]
    assert len(claimed) == 30 and "match" not in column(claimed, "verdict", str)
    assert records("watched")[0]["verdicts"]["alerts"] == 0


def test_frames_without_a_header_are_kept_on_request(capsys):
    rng = np.random.default_rng(0)
    seeming_beacon = management_frame("beacon", A, "lab")[:-1] + b"?"
    aggregate = ht_frame(a_mpdu([rng.bytes(50), rng.bytes(50)]), 3, aggregated=True)
    (scene(rng.bytes(80), seeming_beacon, lambda _: aggregate) / 8).tofile("air.cf32")
    capture("--input air.cf32 --label usrp1 --output data")
    assert not rows("data") and "--keep-bad-fcs" in capsys.readouterr().out
    for _ in range(2):
        capture("--input air.cf32 --label usrp1 --keep-bad-fcs --output data")
        names = ("label", "label_source", "MAC_address", "frame_type", "ssid", "flaws")
        assert cells("data", *names) == [("usrp1", "given", "", "", "", "")] * 3
    assert len(rffi.load_dataset("data").without_flaws()) == 3


def test_a_burst_with_one_good_mpdu_gives_one_row():
    aggregate = ht_frame(a_mpdu([bytes(50), data(A, B)]), 3, aggregated=True)
    (scene(lambda _: aggregate) / 8).tofile("air.cf32")
    capture("--input air.cf32 --label usrp1 --keep-bad-fcs --output data")
    assert cells("data", "MAC_address") == [(A,)]


def test_label_receiver_and_day_come_from_the_paths():
    places = [(day, rx, tx) for day, rx in ((1, "north"), (2, "south")) for tx in ("a", "b.2")]
    paths = [Path(f"day{day}/rx_{rx}/{tx}.cf32") for day, rx, tx in places]
    for seed, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        record_scene(path, [A], seed=seed)
    options = "--path-pattern day{day}/rx_{receiver}/{label} --output data"
    capture(f"--input {paths[0]} {options}")
    capture(f"--input {' '.join(map(str, paths))} {options}")
    found = rffi.load_dataset("data").table[["day", "receiver", "label"]]
    assert sorted(found.itertuples(index=False, name=None)) == places

    record_scene("stray.cf32", [A])
    with pytest.raises(SystemExit, match=r"stray\.cf32: does not end as"):
        capture(f"--input {paths[0]} stray.cf32 {options}-2")
    assert not Path("data-2").exists()


def test_a_folder_resumes_with_and_without_days():
    for day, pattern in enumerate(["", "{day}", "", "{day}"]):
        record_scene(f"{day}.cf32", [A] * (day + 1), seed=day)
        capture(f"--input {day}.cf32 --output data" + f" --path-pattern {pattern}" * bool(pattern))
    assert Counter(column(rows("data"), "day", str)) == {"": 1 + 3, "1": 2, "3": 4}
    assert len(rffi.load_dataset("data")) == 10


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (
            "tx_{label}_rx_{receiver}_f*",
            "/x/tx_1-1_rx_2_f_9.dat",
            {"label": "1-1", "receiver": "2"},
        ),
        ("./{day}/*/{label}.bin", "/x/mon/y/../z/a (1).bin", {"day": "mon", "label": "a (1)"}),
        ("{label}_{day}", "/x/a_b_c.dat", "may be 'a' or 'a_b'"),
        ("run{day}/*", "/x/rerun1/a.dat", "does not end as"),
        ("{label}-*", "/x/ -1.dat", "is blank"),
        ("{device}", "/x/a.dat", "must hold some of"),
        ("{day}/{day}", "/x/a.dat", "each once"),
    ],
)
def test_a_pattern_fits_in_one_way_or_is_refused(pattern, path, expected):
    if isinstance(expected, dict):
        assert PathPattern(pattern).facts_in(Path(path)) == expected
    else:
        with pytest.raises(RffiError, match=expected):
            PathPattern(pattern).facts_in(Path(path))


@pytest.mark.parametrize(
    "options",
    [
        "--keep-bad-fcs",
        "--keep-bad-fcs --label x{address}",
        f"--keep-bad-fcs --label x --mac {A}",
        "--path-pattern {label} --label x",
        "--path-pattern {receiver} --receiver x",
    ],
)
def test_options_that_contradict_each_other_are_refused(options, capsys):
    with pytest.raises(SystemExit):
        capture(f"--input air.cf32 --output data {options}")
    assert options.split()[0] in capsys.readouterr().err.splitlines()[-1]
