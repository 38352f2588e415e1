"""The receiver's correction, for every classifier and every kind of features."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import rffi
from rffi.evaluation.candidates import candidates
from rffi.evaluation.correction import corrected
from rffi.simulate import Fleet

OFFSET_HZ = 15e3


def detuned(dataset, offset_hz):
    turns = np.exp(2j * np.pi * offset_hz / 20e6 * np.arange(288)).astype(np.complex64)
    return replace(dataset, preambles=dataset.preambles * turns)


@pytest.fixture(scope="module")
def takes():
    """Two captures of ten radios that stand still."""
    fleet, labels = Fleet(10, 7), np.repeat(np.arange(10), 24)
    return [
        rffi.Dataset.from_arrays(
            np.concatenate([fleet.preambles(device, 24, take=take) for device in range(10)]), labels
        )
        for take in (0, 1)
    ]


def correct(training, test, name):
    """The test frames' features or preambles, corrected, in the order given."""
    sets = {n: rffi.feature_set(n) for n in {"hardware", name} - {None}}
    sides = []
    for side in (training, test):
        features = {n: wanted.measure(side.preambles) for n, wanted in sets.items()}
        frames = candidates(replace(side, features=features))
        positions = frames.table["position in the dataset"].to_numpy()
        sides.append(replace(frames, preambles=side.preambles[positions]))
    done = corrected(*sides, sets["hardware"], sets.get(name))[1].select(np.argsort(positions))
    return done.features[name].to_numpy() if name else done.preambles.view(np.float32)


@pytest.mark.parametrize("classifier", ["lda", "gaussian"])
def test_a_detuned_receiver_costs_accuracy_only_without_it(takes, classifier):
    training, test = takes[0], detuned(takes[1], OFFSET_HZ)
    options = {"features": "hardware:crystal,image", "classifier": classifier}
    same = rffi.evaluate(training, test=takes[1], correct_receiver=False, **options)
    on = rffi.evaluate(training, test=test, **options)
    off = rffi.evaluate(training, test=test, correct_receiver=False, **options)
    assert on.accuracy > same.accuracy - 0.06 and off.accuracy < same.accuracy - 0.25
    assert ", corrected," in repr(on) and ", uncorrected," in repr(off)


@pytest.mark.parametrize(
    ("name", "columns"),
    [("hardware", [0]), ("paper", [0, 1]), ("raw", slice(None)), (None, slice(None))],
)
def test_every_kind_of_features_comes_back_in_tune(takes, name, columns):
    def plain(dataset):
        if not name:
            return dataset.preambles.view(np.float32)
        return rffi.feature_set(name).measure(dataset.preambles).to_numpy()

    test = detuned(takes[1], OFFSET_HZ)
    before, after = (
        np.median(abs(values - plain(takes[1]))[:, columns], axis=0)
        for values in (plain(test), correct(takes[0], test, name))
    )
    assert (after <= 0.1 * before).all()


def test_it_reads_no_test_label(takes):
    test = detuned(takes[1], OFFSET_HZ)
    labels = np.random.default_rng(0).permutation(test.table["label"].to_numpy())
    shuffled = replace(test, table=test.table.assign(label=labels))
    np.testing.assert_array_equal(*(correct(takes[0], t, "hardware") for t in (test, shuffled)))


def test_a_capture_for_each_radio_is_corrected_too(takes):
    test = detuned(takes[1], OFFSET_HZ)
    apart = replace(test, table=test.table.assign(capture_id="of " + test.table["label"]))
    true_hz = rffi.feature_set("hardware").measure(takes[1].preambles)["cfo_hz"]
    assert np.median(abs(correct(takes[0], apart, "hardware")[:, 0] - true_hz)) < 1000


def test_another_channel_is_brought_to_the_enrolled_one(takes):
    cfo_hz = rffi.feature_set("hardware").measure(takes[1].preambles)["cfo_hz"].to_numpy()
    training, test = takes[0], detuned(takes[1], cfo_hz[:, None] * (5180 / 2437 - 1))
    training = replace(training, table=training.table.assign(frequency_hz=2437e6))
    test = replace(test, table=test.table.assign(frequency_hz=5180e6))
    assert np.median(abs(correct(training, test, "hardware")[:, 0] - cfo_hz)) < 1000


def test_frames_that_cannot_be_enrolled_go_uncorrected_and_the_result_says_so(takes):
    singles = replace(takes[0], table=takes[0].table.assign(capture_id=list(map(str, range(240)))))
    result = rffi.evaluate(singles, classifier=DummyClassifier(), split="time")
    assert result.method.name.endswith("uncorrected")
    assert any("could not be corrected" in note for note in result.notes)
