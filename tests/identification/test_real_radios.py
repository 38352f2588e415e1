import numpy as np
import pandas as pd
import pytest

import rffi
from air import read_cs16, receive
from fleets import accuracy, dataset_of, share
from rffi.features.hardware import RADIO_COLUMNS, TRANSIENT_COLUMNS

ACCESS_POINT = "e8:de:27:90:6e:42"


@pytest.fixture(scope="module")
def esp32s(outside_data):
    return rffi.load_dataset(outside_data / "smorffi", "hardware")


@pytest.fixture(scope="module")
def access_point(outside_data):
    """Its preambles in each recording."""
    preambles = {}
    for path in sorted((outside_data / "openofdm").glob("*.cs16")):
        frames = receive(read_cs16(path)).frames
        own = frames["transmitter_address"] == int(ACCESS_POINT.replace(":", ""), 16)
        preambles[path.stem] = frames["preamble"][own & frames["selected"]]
    return preambles


def test_leave_one_out_names_every_frame(esp32s):
    rows = np.arange(len(esp32s))
    predictions = pd.concat(
        rffi.train(esp32s.select(rows != row)).predict(esp32s.select([row])) for row in rows
    )
    assert len(predictions) == 27
    assert accuracy(predictions) == 1
    assert share(predictions, "match") >= 25 / 27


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


def test_the_access_point_agrees_between_recordings(access_point):
    transform = rffi.feature_set("hardware").transform
    means = pd.DataFrame({name: transform(rows).median() for name, rows in access_point.items()}).T
    spread = means.std()
    print(
        pd.DataFrame(
            {"mean": means.mean(), "sd": spread, "least": means.min(), "most": means.max()}
        )
    )
    assert len(means) == 11
    assert spread["cfo_hz"] < 1000
    assert (spread[list(TRANSIENT_COLUMNS)] < 1200).all()
    assert spread["droop_db"] < 0.03
    assert (spread[["iq_image_re", "iq_image_im"]] < 0.0035).all()
    assert (spread[["compression_re", "compression_im"]] < 0.007).all()


def test_the_access_point_is_known_again_and_no_esp32_passes_for_it(access_point, esp32s):
    cabled = {
        name: dataset_of(rows, [ACCESS_POINT] * len(rows), name)
        for name, rows in access_point.items()
        if name.startswith("conducted")
    }
    first, *others = cabled.values()
    assert share(rffi.train(first).predict(esp32s), "unknown") == 1

    model = rffi.train(esp32s).extended(first)
    predictions = pd.concat(model.predict(other) for other in others)
    print(len(predictions), share(predictions, "match"))
    assert accuracy(predictions) == 1
    assert share(predictions, "match") > 0.7
