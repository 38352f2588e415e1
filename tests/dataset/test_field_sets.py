"""The field's data sets in their publishers' layouts, and windows of any rate and length."""

import json
import os
import pickle

import h5py
import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.signal
from sklearn.preprocessing import FunctionTransformer

import rffi
from air import read_cs16, receive
from field_sets import (
    DAYS,
    RECEIVERS,
    TRANSMITTERS,
    as_pairs,
    frames,
    in_halves,
    in_turn,
    save_hdf5,
    save_pickle,
    wisig_compact,
)
from rffi import Dataset, RffiError
from rffi.cli.classify import main
from rffi.dataset import array_file
from rffi.layouts.unpickler import unpickle
from rffi.preamble import training_fields
from rffi.simulate import Fleet, Receiver

pytestmark = pytest.mark.filterwarnings("ignore::rffi.DatasetWarning")

FLEET = Fleet(6)
Y = np.repeat([0, 1, 2], 8)
X = np.concatenate([frames(FLEET, device, 8, 400, most_lead=0) for device in range(3)])
"""At 25 MS/s."""
SHORT = rffi.feature_set("short-field")


def assert_cfo_is_the_senders(dataset, features="hardware"):
    sent_hz = np.array([FLEET.radio(device).cfo_hz for device in Y])
    np.testing.assert_allclose(dataset.features[features]["cfo_hz"], sent_hz, atol=4e3)


def test_many_sig_is_evaluated_with_no_other_option(tmp_path, capsys):
    content = wisig_compact(FLEET, receivers=2, days=2, count=20)
    path = save_pickle(tmp_path / "ManySig.pkl", content)
    main(["evaluate", str(path), "--split", "day", "--json", str(tmp_path / "result.json")])
    (result,) = json.loads((tmp_path / "result.json").read_text())["results"]
    assert result["features"] == "short-field" and result["accuracy"] >= 0.85

    main(["train", str(path), "--output", str(tmp_path / "m")])
    assert "6 devices from 480 frames, short-field" in capsys.readouterr().out
    main(["features", str(path), "--features", "short-field", "--output", str(tmp_path / "f")])
    main(["predict", str(tmp_path / "m"), str(tmp_path / "f"), "--output", str(tmp_path / "p.csv")])
    predictions = pd.read_csv(tmp_path / "p.csv")
    assert (predictions["best_match"] == predictions["label"]).mean() > 0.85
    with pytest.raises(RffiError, match=r"ManySig\.pkl.*use the features `short-field`"):
        rffi.load_dataset(path, "hardware")


@pytest.mark.parametrize("protocol", range(6))
def test_a_compact_set_keeps_each_frame_with_its_names(tmp_path, protocol):
    plain = as_pairs(X[:, :256])
    data = [
        [[[plain[:3], 2 * plain[:3]], [[], []]], [[plain[3:8], plain[:0]], [plain[8:9], []]]],
        [[[plain[:0], plain[:0]], [plain[9:], []]], [[[], []], [[], []]]],
    ]
    lists = {"tx_list": TRANSMITTERS[:2], "rx_list": RECEIVERS[:2], "capture_date_list": DAYS[:2]}
    content = lists | {"equalized_list": [0, 1], "max_sig": None, "data": data}
    dataset = rffi.load_dataset(save_pickle(tmp_path / "a.pkl", content, protocol), windows=True)
    np.testing.assert_array_equal(dataset.preambles, X[:, :256])
    assert dataset.table.groupby(["label", "receiver", "day"]).size().to_dict() == {
        ("14-10", "1-1", "2021_03_01"): 3,
        ("14-10", "1-19", "2021_03_01"): 5,
        ("14-10", "1-19", "2021_03_08"): 1,
        ("14-7", "1-1", "2021_03_08"): 15,
    }
    assert "not the equalised copies" in str(dataset.omissions[0])


def test_the_full_set_is_a_folder(tmp_path):
    for folder, day, rows in [("", 0, X[:8]), ("eq_", 0, 2 * X[:8]), ("", 1, X[8:16])]:
        name = f"pkl_wifi_{folder}{DAYS[day]}/dataset_{DAYS[day]}_node1-19.pkl"
        data = [as_pairs(part[:, :256]) for part in (rows[:3], rows[3:])]
        save_pickle(tmp_path / name, {"node_list": ["6-15", "8-20"], "data": data})
    save_pickle(tmp_path / "someones_model.pkl", FunctionTransformer())
    joblib.dump(X, tmp_path / "compressed.pkl", compress=3)
    dataset = rffi.load_dataset(tmp_path)
    assert dataset.preambles.shape == (16, 128)
    assert dataset.table.loc[8, ["label", "receiver", "day"]].tolist() == ["6-15", "1-19", DAYS[1]]
    assert "8 rows left out: they are equalised copies" in str(dataset.omissions[0])
    assert len(rffi.load_dataset(tmp_path / f"pkl_wifi_eq_{DAYS[0]}")) == 8


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_are_unpickled_as_they_were(tmp_path, protocol):
    arrays = [
        X,
        np.asfortranarray(X),
        X.astype(">c16")[::2],
        np.array(["a", "ü"]),
        np.zeros((0, 2)),
    ]
    plain = {"a": (1, -(2**70), 2.5, None, True), 3: ["ü", (), np.str_("x"), np.int64(7)]}
    found, same = unpickle(save_pickle(tmp_path / "a.pkl", (arrays * 2, plain), protocol))
    assert same == plain
    for stored, array in zip(found, arrays * 2, strict=True):
        np.testing.assert_array_equal(stored.read(), array)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("way", ["system", "eval", "numpy", "method", "array"])
def test_a_hostile_pickle_runs_no_code(tmp_path, way, protocol):
    ran = tmp_path / "ran.npy"
    calls = {
        "eval": (eval, (f"open({str(ran)!r}, 'w').close()",)),
        "numpy": (np.save, (str(ran), 1)),
        "method": (ran.touch, ()),
    }

    class Trap:
        def __reduce__(self):
            return calls.get(way, (os.system, (f"touch {ran}",)))

    trap = np.array([Trap()]) if way == "array" else Trap()
    path = save_pickle(tmp_path / "a.pkl", {"x": X, "y": Y, "z": trap}, protocol)
    with pytest.raises(RffiError, match=r"a\.pkl.*could run code"):
        rffi.load_dataset(path)
    assert not ran.exists()
    pickle.loads(path.read_bytes())
    assert ran.exists(), "the trap would not have sprung anyway"


@pytest.mark.parametrize(
    "program",
    [
        b"(S'touch ran'\nios\nsystem\n.",
        b"\x80\x04\x8c\x05numpy\x8c\x0edtype.__call__\x93.",
        b"cnumpy\nndarray\n(I1\ntR.",
        b"\x82\x01.",
        b"Nr\xff\xff\xff\x7f.",
        b"}" + b")" + b"\x85" * 20_000 + b"Ns.",
        b"\x8e\xff\xff\xff\xff\xff\x00\x00\x00",
    ],
    ids=["instance", "attribute", "constructor", "extension", "memo", "nested", "length"],
)
def test_a_crafted_pickle_is_refused(tmp_path, monkeypatch, program):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pkl").write_bytes(program)
    with pytest.raises(RffiError, match=r"a\.pkl: cannot be read"):
        rffi.load_dataset("a.pkl")
    assert not (tmp_path / "ran").exists()


def test_mobrffi(tmp_path, monkeypatch):
    monkeypatch.setattr(array_file, "_BATCH_SAMPLES", 8000)
    path = tmp_path / "node1-20_epoch_2024-07-20_01-15-26.h5"
    save_hdf5(path, data=in_turn(X), label=Y[:, None].astype(float))
    dataset = rffi.load_dataset(tmp_path, "hardware", sample_rate_hz=25e6)
    assert_cfo_is_the_senders(dataset)
    assert dataset.table.loc[9, ["label", "receiver", "day"]].tolist() == [
        "1",
        "1-20",
        "2024-07-20",
    ]
    with pytest.raises(RffiError, match="--sample-rate"):
        rffi.load_dataset(path)
    main(["train", str(path), "--sample-rate", "25e6", "--output", str(tmp_path / "m")])
    assert rffi.load_model(tmp_path / "m").feature_set.name == "hardware"


@pytest.mark.parametrize("layout", [in_turn, in_halves])
@pytest.mark.parametrize("rate_hz", [20e6, 30.72e6, 45e6, 200e6])
def test_either_order_of_i_and_q_at_any_stated_rate(tmp_path, layout, rate_hz):
    length = round(350 * rate_hz / 20e6)
    windows = np.concatenate([frames(FLEET, d, 8, length, rate_hz=rate_hz) for d in range(3)])
    path = save_hdf5(tmp_path / "a.hdf5", data=layout(windows), label=Y[None])
    with h5py.File(path, "a") as file:
        file.attrs["sample_rate"] = rate_hz
    assert_cfo_is_the_senders(rffi.load_dataset(path, "hardware", sample_rate_hz=25e6))
    np.testing.assert_array_equal(rffi.load_dataset(path, windows=True).preambles, windows)


def test_a_transformer_has_other_signals_as_they_came(tmp_path):
    rng, made = np.random.default_rng(0), []
    for device, length in enumerate([900, 1000]):
        chips = scipy.signal.resample(rng.choice([-1.0, 1.0], (20, length // 4)), length, axis=1)
        made.append((chips * np.exp(1j * rng.uniform(0, 7, (20, 1))) + device / 4).astype("c8"))
        save_hdf5(tmp_path / f"device_{device}.hdf5", data=in_halves(made[-1]))
    with pytest.raises(RffiError, match="windows=True"):
        rffi.load_dataset(tmp_path, sample_rate_hz=45e6)
    dataset = rffi.load_dataset(tmp_path, windows=True)
    np.testing.assert_array_equal(dataset.preambles[:20], np.pad(made[0], [(0, 0), (0, 100)]))
    np.testing.assert_array_equal(
        rffi.load_dataset(tmp_path, windows=50).preambles[20:], made[1][:, :50]
    )
    leak = FunctionTransformer(lambda windows: windows[:, :900].mean(axis=1, keepdims=True).real)
    for given in (
        dataset,
        Dataset.from_arrays(dataset.preambles, [0] * 20 + [1] * 20, windows=True),
    ):
        assert rffi.evaluate(given, leak, classifier="lda").accuracy >= 0.85
        with pytest.raises(RffiError, match="as they came"):
            rffi.evaluate(given, "hardware")


def save_matlab_73(path, **variables):
    """As MATLAB does: behind its header, with the axes reversed and a class for each array."""

    def add(group, name, value):
        if isinstance(value, dict):
            for field in value.items():
                add(group.require_group(name), *field)
            return None
        kind = "double"
        if isinstance(value, str):
            kind, value = "char", np.frombuffer(value.encode("utf-16-le"), "<u2")
        elif isinstance(value, list):
            cells = group.file.require_group("#refs#")
            references = [add(cells, f"{name}{i}", cell).ref for i, cell in enumerate(value)]
            kind, value = "cell", np.array(references, h5py.ref_dtype)
        elif np.iscomplexobj(value):
            value = np.rec.fromarrays([value.real, value.imag], names="real,imag")
        array = group.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
        array.attrs["MATLAB_class"] = np.bytes_(kind)
        return array

    with h5py.File(path, "w", userblock_size=512) as file:
        for variable in variables.items():
            add(file, *variable)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


@pytest.mark.parametrize("samples", [X, X.T], ids=["rows", "columns"])
def test_matlab_73(tmp_path, monkeypatch, samples):
    monkeypatch.setattr(array_file, "_BATCH_SAMPLES", 4000)
    labels = [f"radio {number}" for number in Y]
    path = save_matlab_73(
        tmp_path / "a.mat", lab={"iq": samples, "y": labels}, Fs=25e6, site="Köln"
    )
    dataset = rffi.load_dataset(path, "hardware", windows=True)
    assert_cfo_is_the_senders(dataset)
    np.testing.assert_array_equal(dataset.preambles, X)
    assert dataset.table["label"].tolist() == labels and set(dataset.table["site"]) == {"Köln"}


def test_hdf5_reads_no_other_file_and_no_vast_array(tmp_path):
    (tmp_path / "other").write_bytes(X.tobytes())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", X.shape, X.dtype, external=tmp_path / "other")
    with pytest.raises(RffiError, match="in other files"):
        rffi.load_dataset(tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", (10**9, 800), float)
    with pytest.raises(RffiError, match="the limit"):
        rffi.load_dataset(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["a.pkl", "a.h5"])
def test_a_file_cut_short_is_named(tmp_path, name):
    path = tmp_path / name
    save_pickle(path, {"x": X, "y": Y}) if name == "a.pkl" else save_hdf5(path, x=X, y=Y)
    whole = path.read_bytes()
    assert len(rffi.load_dataset(path, sample_rate_hz=25e6)) == len(X)
    for size in (0, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(RffiError, match=name):
            rffi.load_dataset(path, sample_rate_hz=25e6)


@pytest.mark.parametrize("length", [200, 256, 370])
def test_a_short_window_gives_what_the_whole_one_would(length):
    whole = SHORT.measure(Dataset.from_arrays(X, Y, sample_rate_hz=25e6).preambles)
    for given in (X, X.conj())[: 1 + (length > 200)]:
        dataset = Dataset.from_arrays(given[:, :length], Y, sample_rate_hz=25e6)
        assert dataset.preambles.shape[1] == 128
        measured_hz = SHORT.measure(dataset.preambles)["short_cfo_hz"]
        np.testing.assert_allclose(measured_hz, whole["short_cfo_hz"], atol=1e3)


def test_the_short_field_shows_each_flaw_in_its_unit():
    n, ideal = np.arange(288), training_fields()[32:]
    sent = (ideal + (0.01 - 0.02j) * ideal.conj() + 0.03j) * 10 ** (-0.5 / 20 * n / 124)
    heard = sent * np.exp(2j * np.pi * np.cumsum(80e3 + 10e3 * (n - 93) / 62) / 20e6 + 1j) + 0.1
    found = SHORT.transform(np.array([heard])).iloc[0].to_numpy()
    np.testing.assert_allclose(found[:3], [80e3, 10e3, 0], atol=400)
    np.testing.assert_allclose(found[3], 0.5, atol=0.03)
    np.testing.assert_allclose(found[4:], [0.01, -0.02, 0, 0.03], atol=0.003)


def test_short_windows_calibrate_a_new_receiver():
    def heard_by(receiver, place):
        fleet = FLEET.under(receiver=receiver)
        windows = [frames(fleet, device, 40, 256, place) for device in range(6)]
        return Dataset.from_arrays(np.vstack(windows), np.arange(240) // 40, sample_rate_hz=25e6)

    model = rffi.train(heard_by(Receiver(), 0))
    predictions = model.predict(heard_by(Receiver(crystal_ppm=6), 1))
    assert (predictions["best_match"] == predictions["label"]).mean() > 0.85


def test_real_short_windows_are_found(outside_data):
    rng, windows, preambles = np.random.default_rng(0), [], []
    for recording in sorted((outside_data / "radios").glob("*.cs16")):
        samples = np.pad(read_cs16(recording), 900)
        received = receive(samples).frames
        for frame in received[received["selected"]]:
            stretch = samples[frame["sample_index"] - 100 :][:400]
            windows.append(scipy.signal.resample(stretch, 500)[125 - rng.integers(20) :][:256])
            preambles.append(frame["preamble"])
    dataset = Dataset.from_arrays(windows, "radio", sample_rate_hz=25e6)
    errors = (SHORT.measure(dataset.preambles) - SHORT.measure(preambles))["short_cfo_hz"]
    assert np.mean((dataset.table["flaws"] == "") & (abs(errors) < 1e3)) > 0.95
