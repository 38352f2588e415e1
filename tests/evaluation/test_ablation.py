"""Feature sets that are joined or cut down, and the curves of a result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import rffi
from rffi.features import MODEL_SETS
from rffi.features.selection import traits_shown_by
from rffi.simulate import Fleet


@pytest.mark.parametrize("name", MODEL_SETS)
def test_every_column_and_every_trait_of_a_set_can_be_dropped(name):
    whole = rffi.feature_set(name)
    assert all(map(traits_shown_by, whole.fingerprint_columns()))
    for trait in whole.traits() if whole.noise_columns else ():
        cut = rffi.feature_set(f"{name}:-{trait.name.removeprefix('dsss_')}")
        assert trait.name not in [kept.name for kept in cut.traits()]


def test_sets_are_joined_and_cut_by_trait(receivers):
    joined = rffi.feature_set("hardware:image,leak + paper:crystal").transform(receivers.preambles)
    assert list(joined) == [
        *("iq_image_re", "iq_image_im", "carrier_leak_re", "carrier_leak_im"),
        *("CFO", "short_freq", "long_freq"),
    ]
    assert joined["CFO"].equals(rffi.feature_set("paper").transform(receivers.preambles)["CFO"])
    short = rffi.feature_set("short-field:image").fit_transform(receivers.preambles[:4, :128])
    assert list(short) == ["short_image_re", "short_image_im"]
    assert "clock_ppm" not in rffi.feature_set("whole-frame:-crystal").fingerprint_columns()


@pytest.mark.parametrize("classifier", ["gaussian", "lda"])
def test_a_dropped_trait_says_nothing(classifier):
    """One radio under three names, each with a CFO of its own."""
    labels = np.arange(240) % 3
    turns = np.exp(2j * np.pi * np.outer(labels * 20e3, np.arange(288)) / 20e6)
    dataset = rffi.Dataset.from_arrays(Fleet.simple(1).preambles(0, 240) * turns, labels)
    without, alone, joined = (
        rffi.evaluate(dataset, name, classifier=classifier).accuracy
        for name in ("hardware:-crystal", "hardware:crystal", "hardware:image+paper:crystal")
    )
    assert without < 0.6 and min(alone, joined) > 0.95


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hardware:colour", "choose from crystal, transient"),
        ("hardware:", "no trait called ''"),
        ("hardware+", "no feature set is called ''"),
        ("raw:-crystal", "holds samples"),
        ("hardware:image,-image", "nothing is left"),
        ("hardware+placement", "two have `cfo_hz`"),
    ],
)
def test_a_wrong_selection_is_refused(name, words):
    with pytest.raises(rffi.RffiError, match=words):
        rffi.feature_set(name)


def test_a_point_of_the_enrolment_curve_is_a_run_on_so_many_frames(receivers):
    training, test = (receivers.select(receivers.table["day"] == day) for day in (1, 2))
    result = rffi.evaluate(training, test=test, classifier="lda", by_enrolment=True)
    few = rffi.evaluate(training.select(np.arange(160) % 20 < 8), test=test, classifier="lda")
    assert result.by_enrolment[[8, 20]].tolist() == [few.accuracy, result.accuracy]


def test_frames_drowned_in_noise_stand_at_their_own_snr(receivers):
    is_weak = np.arange(len(receivers)) % 20 == 19
    noise = np.random.default_rng(0).normal(size=(len(receivers), 576)).view(complex)
    scale = np.sqrt(np.mean(abs(receivers.preambles) ** 2, axis=1) / 8) * is_weak  # 6 dB
    noisy = (receivers.preambles + scale[:, None] * noise).astype(np.complex64)
    steps = rffi.evaluate(replace(receivers, preambles=noisy), split="day").by_snr
    assert steps.loc[6, "decisions"] == pytest.approx(24, abs=2)
    assert steps.loc[6, "accuracy"] < steps.loc[27, "accuracy"] - 0.1


def test_a_guess_is_as_reliable_as_it_says(receivers):
    result = rffi.evaluate(receivers, classifier=DummyClassifier(), split="day")
    (tenth,) = result.reliability.itertuples()
    assert (tenth.score, tenth.accuracy) == pytest.approx((1 / 8, 1 / 8))


def test_strangers_match_as_often_as_a_model_without_them_says(receivers):
    training, test = (receivers.select(receivers.table["day"] == day) for day in (1, 2))
    weak, full = (rffi.evaluate(training, f, test=test) for f in ("hardware:droop", "hardware"))
    assert (full.impostors["label"] != full.impostors["claimed"]).all()
    assert (weak.impostors["verdict"] == "mismatch").mean() < 0.2

    model, verdicts = rffi.train(training), []
    labels = list(model.labels)
    for stranger, victim in zip(labels, np.roll(labels, 1), strict=True):
        is_own = test.table["label"] == stranger
        claims = test.table["label"].mask(test.table["label"] == victim, "x").mask(is_own, victim)
        said = model.without(stranger).predict(replace(test, table=test.table.assign(label=claims)))
        verdicts.append(said.loc[said["label"] == victim, "verdict"])
    expected = (pd.concat(verdicts) == "match").mean()
    assert (full.impostors["verdict"] == "match").mean() == pytest.approx(expected, abs=0.12)
    assert "of strangers in their name" in repr(full)
