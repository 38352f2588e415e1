"""A file of bursts is a dataset, and a dataset's whole frames are a recording."""

from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from sklearn.preprocessing import FunctionTransformer

import rffi
from air import mpdu, noisy
from captures import A, B, capture, scene, write_sigmf
from field_sets import in_halves, save_hdf5
from rffi.simulate.dsss import dsss_frame


def test_bursts_load_as_the_captures_rows_or_as_whole_frames():
    (short, starts), (long, _) = scene([A, B] * 2), scene([B], seed=1, length_bytes=90)
    samples = np.r_[short, long]
    write_sigmf("air", samples, captures=[{"frequency": 2412e6, "datetime": "2024-01-01T00:00Z"}])
    capture("--input air.sigmf-meta --output data --bursts data/whole.sigmf-meta")
    rows = rffi.load_dataset("data").in_time_order()
    bursts = rffi.load_dataset("data/whole.sigmf-meta").in_time_order()
    np.testing.assert_array_equal(bursts.preambles, rows.preambles)
    for name in ("label", "mac_address", "format", "rate_mbps", "frequency_hz", "sample_index"):
        assert bursts.table[name].tolist() == rows.table[name].tolist()
    np.testing.assert_allclose(bursts.table["time_s"], rows.table["time_s"], rtol=0, atol=2e-6)

    windows = rffi.load_dataset("data/whole.sigmf-meta", windows=True).preambles
    first = samples[starts[0] - 100 : starts[1] - 200]
    assert windows.shape[1] > len(first)
    np.testing.assert_array_equal(np.trim_zeros(windows[0]), first)

    with pytest.raises(rffi.RffiError, match=r"air\.sigmf-meta: is a recording"):
        rffi.load_dataset("air.sigmf-meta")
    Path("data/whole.sigmf-data").write_bytes(bytes(800))
    with pytest.raises(rffi.RffiError, match="cut short"):
        rffi.load_dataset("data/whole.sigmf-meta")


def test_oregon_states_802_11b_is_decoded_and_its_bursts_reach_a_transformer():
    rng = np.random.default_rng(0)
    for device, level in enumerate([0.1, 0.2]):
        sent = [np.pad(dsss_frame(mpdu(rng, 40), 2), 300) for _ in range(10)]
        rows = scipy.signal.resample_poly([level * noisy(rng, s, 30) for s in sent], 9, 4, axis=1)
        save_hdf5(f"device{device}.hdf5", data=in_halves(rows))
    capture(
        "--input device0.hdf5 device1.hdf5 --sample-rate 45e6 --label {file} --output data "
        "--bursts whole"
    )
    table = rffi.load_dataset("data").table
    assert table["label"].tolist() == ["device0"] * 10 + ["device1"] * 10

    bursts = rffi.load_dataset("whole.sigmf-meta", windows=2000)
    assert set(bursts.table["format"]) == {"dsss"}
    level = FunctionTransformer(lambda windows: windows.std(axis=1, keepdims=True))
    result = rffi.evaluate(bursts, level, classifier="lda", split="random")
    assert result.accuracy == 1 and len(result.decisions) == 20
