import json
import pickle
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rffi
from fleets import accuracy, capture_of, share
from rffi.errors import RffiError
from rffi.models import fields
from rffi.monitoring.replay import replay
from rffi.simulate import Fleet, Receiver

STORED = Path(__file__).parent / "stored" / "fleet-1.model"
CONTENT = json.loads(STORED.read_text())
RELEASED = [STORED, *(STORED.with_name(f"fleet-{number}.model") for number in (2, 3))]
FIELDS = [(path, key) for path in RELEASED for key in json.loads(path.read_text())]
FRAMES = capture_of(Fleet.simple(3, 1), 4, place=1)

JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=20)
    | st.sampled_from([0, -1, 1e-300, 1e9, -1e24, 1e24, 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def test_a_saved_model_decides_as_before(model, model_path, fleet):
    moved = capture_of(fleet, 20, place=1)
    loaded = rffi.load_model(model_path)
    pd.testing.assert_frame_equal(loaded.predict(moved), model.predict(moved), atol=3e-3)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.name)
def test_a_released_model_still_knows_its_radios_on_any_channel(path, tmp_path):
    rffi.save_model(rffi.load_model(path), tmp_path / "again")
    for model in map(rffi.load_model, (path, tmp_path / "again")):
        predictions = model.predict(rffi.load_dataset(STORED.with_name("moved.csv")))
        assert accuracy(predictions) == share(predictions, "match") == 1
        elsewhere = Fleet.simple(3, 1).under(channel=36, receiver=Receiver.numbered(1))
        judgement = replay(model, capture_of(elsewhere, 40, place=1), 4)
        assert share(judgement.predictions, "match") > 0.9
        assert judgement.alerts == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature_version": 0}, "trained on version 0 of the hardware features"),
        ({"format_version": 4}, "format has version 4"),
        ({"feature_set": "placement"}, '"columns"'),
        ({"false_rejection": 5}, "above 0 and below 1"),
        ({"addresses": ["=1+1"] * 3}, "=1"),
        ({"addresses": ["02:00:00:00:00:01"] * 30_001}, "at most 30,000 captures"),
        ({"capture_ids": ["x" * 2000] * 3}, '"capture_ids"'),
        ({"means": [[0] * 13] * 2}, r"shape \(3, 13\)"),
        ({"frame_counts": [0, 1, 1]}, '"frame_counts" must be from 1'),
    ],
)
def test_what_is_wrong_with_a_model_is_named(tmp_path, change, message):
    (tmp_path / "bad").write_text(json.dumps(CONTENT | change))
    with pytest.raises(RffiError, match=f"bad: .*{message}"):
        rffi.load_model(tmp_path / "bad")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file ran code",)


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"a,b\n1,2\n", pickle.dumps(Trap()), b"[" * 100_000, STORED.read_bytes()[:900]],
    ids=["empty", "list", "csv", "pickle", "deep", "cut"],
)
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "other").write_bytes(data)
    with pytest.raises(RffiError, match="other: not a model"):
        rffi.load_model(tmp_path / "other")


def test_an_endless_file_is_refused():
    with pytest.raises(RffiError, match="limit of 64 MiB"):
        rffi.load_model("/dev/zero")


def test_a_model_that_could_not_be_loaded_does_not_replace_one(model, model_path, monkeypatch):
    before = model_path.read_bytes()
    monkeypatch.setattr(fields, "MAX_PROFILES", 3)
    with pytest.raises(RffiError, match="at most 3 captures"):
        rffi.save_model(model, model_path)
    assert model_path.read_bytes() == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("stored", "key"), FIELDS)
@settings(max_examples=15)
@given(value=JSON_VALUES, way=st.lists(st.integers(0, 200), max_size=3))
def test_any_damage_is_refused_or_harmless(tmp_path_factory, stored, key, value, way):
    content = json.loads(stored.read_text())
    holder, place = content, key
    for step in way:
        if isinstance(holder[place], list) and holder[place]:
            holder, place = holder[place], step % len(holder[place])
    holder[place] = value
    path = tmp_path_factory.getbasetemp() / "damaged.model"
    path.write_text(json.dumps(content))
    with suppress(RffiError):
        assert rffi.load_model(path).predict(FRAMES, 4)["score"].dropna().between(0, 1).all()
