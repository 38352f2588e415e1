"""What verdicts meet in the field, for the tests and for the accuracy benchmark."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import rffi
from air import read_cs16, receive_wide, shifted
from fleets import dataset_of, relabelled, share
from gnuradio.rffi.frame_rows import row_columns, selected_facts
from rffi.dataset.dataset import concatenate
from rffi.features.measured import features_of
from rffi.monitoring.replay import replay
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate import ESP32, FIELD_TRAFFIC, MAKES, N210, Air, Campaign, Fleet, Receiver, Spreads

ENROLMENT_FRAMES = 45
ACCESS_POINT = "e8:de:27:90:6e:42"
ROLES = ("own", "left out", "swapped")


def received(samples, capture_id, frequency_hz=0.0, width=1, primary=0):
    """The dataset that a capture of these samples would give. The rest is as for `receive_wide`."""
    frames = receive_wide(samples, width, primary, center_frequency_hz=frequency_hz).frames
    columns = row_columns(selected_facts(frames))
    dataset = dataset_of(columns.pop("preamble"), columns["mac_address"], capture_id)
    return replace(dataset, table=dataset.table.assign(**columns))


def heard(campaign, traffic=FIELD_TRAFFIC, tamper=None):
    """Whole frames through the receiver. The column `sender` has each one's true device, from 0.

    `tamper` may change each block of samples first, and gets the truth about its bursts.
    """
    conditions, width = campaign.fleet.conditions, traffic.width_mhz // 20
    primary = (width - 1) / 2 - conditions.centre_offset_hz(traffic.width_mhz) / SAMPLE_RATE_HZ
    parts, first_sample = [], 0
    for samples, truth in Air(campaign, traffic).blocks():
        if tamper:
            tamper(samples, truth.assign(sample_index=truth["sample_index"] - first_sample))
        part = received(samples, campaign.capture_id, conditions.frequency_hz, width, primary)
        part.table["sample_index"] += first_sample
        starts = truth["sample_index"] // width
        sent = truth.iloc[starts.searchsorted(part.table["sample_index"] + 80) - 1]
        part.table["time_s"] = sent["time_s"].to_numpy()
        part.table["sender"] = sent["device_number"].to_numpy() - 1
        parts.append(part)
        first_sample += len(samples) // width
    return concatenate(parts)


@dataclass(frozen=True)
class Situation:
    """Radios are enrolled in plain conditions, then moved and heard in these. Nobody spoofs."""

    conditions: dict = field(default_factory=dict)
    fleet: dict = field(default_factory=dict)
    spoils_frames: bool = False

    def enrolment(self, radios, seed):
        return heard(Campaign(Fleet(radios, seed, **self.fleet), ENROLMENT_FRAMES))

    def later(self, radios, seed, frames):
        fleet = Fleet(radios, seed, **self.fleet).under(**self.conditions)
        return heard(Campaign(fleet, frames, place=1))


def _spoilt_by(**receiver):
    return Situation({"receiver": replace(N210, **receiver)}, spoils_frames=True)


SITUATIONS = {
    "Moved, on another day": Situation(),
    "The receiver warms by 3 ppm": Situation({"receiver": replace(N210, warming_ppm=3)}),
    "Channel 36 for 6": Situation({"channel": 36}),
    "Another receiver, channel 11 for 6": Situation(
        {"channel": 11, "receiver": Receiver.numbered(1)}
    ),
    "Two transmit chains": Situation(fleet={"makes": [ESP32.with_chains(2)]}),
    "Three addresses on each radio": Situation(fleet={"addresses_per_radio": 3}),
    "A squelch cuts a third of the starts": _spoilt_by(squelch_share=1 / 3),
    "An AGC steps by 6 dB in the short field": _spoilt_by(agc_step_db=6),
    "Clipping": _spoilt_by(headroom_db=3),
    "A new echo, 10 dB down at 600 ns": Situation({"echo": (600, -10)}),
    "A receiver with 6 degrees of phase noise": Situation(
        {"receiver": replace(N210, phase_noise_deg=6)}
    ),
    "40 MHz duplicate frames": Situation({"duplicate_share": 1}),
}


def real_recordings(folder):
    paths = [*sorted(folder.glob("openofdm/*.cs16")), *sorted(folder.glob("radios/*.cs16"))]
    return concatenate([received(read_cs16(path), path.stem) for path in paths])


def real_radios(folder):
    """By address: the samples of one recording of each real radio, and its frames in them."""
    radios = {}
    for path in (folder / "openofdm/conducted_dot11n_26mbps.cs16", *folder.glob("radios/*.cs16")):
        samples = read_cs16(path)
        dataset = received(samples, path.stem)
        for address in dataset.table["label"].unique():
            radios[address] = samples, first_frames(dataset, address)
    return dict(sorted(radios.items()))


def first_frames(dataset, address, count=24):
    return dataset.select(np.flatnonzero(dataset.table["label"] == address)[:count])


def real_impostors(radios, features=None, train=None):
    """Each radio is enrolled alone and falls silent, and each other one takes its address.

    It does so as it is, and with its samples shifted to the victim's carrier. `train` gets the
    victim's frames and the two addresses.
    """
    cfo_hz = {address: own.table["frame_cfo_hz"].median() for address, (_, own) in radios.items()}
    rows = []
    for victim, impostor in itertools.permutations(radios, 2):
        enrolled, (samples, plain) = radios[victim][1], radios[impostor]
        model = train(enrolled, victim, impostor) if train else rffi.train(enrolled, features)
        tuned = received(shifted(samples, cfo_hz[victim] - cfo_hz[impostor]), "tuned")
        for is_tuned, frames in enumerate((plain, first_frames(tuned, impostor))):
            found = replay(model, relabelled(frames, victim))
            rows.append((victim, is_tuned, bool(found.alerts), share(found.predictions, "match")))
    return pd.DataFrame(rows, columns=["victim", "is_tuned", "alert", "match"])


UNLIKE_FLEETS = {
    "Twice as alike": {"spreads": Spreads().scaled(spread=0.5)},
    "Three times the drift": {"spreads": Spreads().scaled(drift=3)},
    "Four similar makes": {"makes": list(MAKES.values())[:4]},
    "All eight makes": {"makes": list(MAKES.values())},
}


def two_days_and_another_receiver(fleet):
    enrolled = concatenate([heard(Campaign(fleet, 20, place=place)) for place in (0, 2)])
    elsewhere = fleet.under(channel=11, receiver=Receiver.numbered(1))
    return enrolled, heard(Campaign(elsewhere, 12, place=1))


def lda_accuracy(enrolled, later, features):
    """With each capture's mean taken off by hand, and frequency offsets in ppm."""
    wanted = rffi.feature_set(features)

    def centred(dataset):
        values = features_of(dataset, wanted)[wanted.fingerprint_columns()].copy()
        for name in values.filter(like="cfo"):
            values[name] *= 1e6 / dataset.table["frequency_hz"]
        values -= values.groupby(dataset.table["capture_id"]).transform("mean")
        return values.fillna(0)

    training = centred(enrolled)
    varies = training.columns[training.std() > 0]
    lda = LinearDiscriminantAnalysis().fit(training[varies], enrolled.table["label"])
    return lda.score(centred(later)[varies], later.table["label"])


def calibration_error(model, later):
    """Of `claim_score` in ten bins, over true claims and as many claims of another radio's."""
    order = np.random.default_rng(0).permutation(model.labels)
    others = later.table["label"].map(pd.Series(np.roll(order, 1), order))
    scores = [model.predict(each)["claim_score"] for each in (later, relabelled(later, others))]
    table = pd.concat(scores, keys=[1, 0], names=["is_true"]).dropna().reset_index(0)
    errors = (table["claim_score"] - table["is_true"]).groupby(table["claim_score"] // 0.1).sum()
    return errors.abs().sum() / len(table)


def real_trials(dataset):
    """Masks of the frames to enrol. Every radio with six frames is in each trial.

    Two take each radio's earlier or later half; two do that too, but part cable from air.
    """
    table = dataset.table
    frames = table.groupby("label")
    counts = frames["label"].transform("size")
    is_early, by_cable = frames.cumcount() < counts / 2, table["capture_id"].str.match("conducted")
    by_medium = np.where(table["label"] == ACCESS_POINT, by_cable, is_early)
    halves = {
        "first half": is_early,
        "second half": ~is_early,
        "cable": by_medium,
        "air": ~by_medium,
    }
    return dataset.select(counts >= 6), {k: np.asarray(v)[counts >= 6] for k, v in halves.items()}


def real_verdicts(dataset, features):
    """One-frame verdicts by `trial` and `role`, and the alerts raised while nobody spoofed.

    A radio is heard as itself, by a model that lacks it, and under each other radio's address.
    """
    dataset, trials = real_trials(dataset)
    radios, parts, alerts = np.unique(dataset.table["label"]), [], []
    for trial, is_enrolled in trials.items():
        enrolled, later = dataset.select(is_enrolled), dataset.select(~is_enrolled)
        model = rffi.train(enrolled, features)
        own, *others = [
            replay(model, relabelled(later, later.table["label"].map(pd.Series(claims, radios))))
            for claims in (np.roll(radios, shift) for shift in range(len(radios)))
        ]
        found = {"own": [own.predictions], "swapped": [other.predictions for other in others]}
        found["left out"], alerts = [], alerts + own.alerts
        for radio in radios:
            without = rffi.train(enrolled.select(enrolled.table["label"] != radio), features)
            judgement = replay(without, later)
            found["left out"].append(judgement.predictions.query("label == @radio"))
            alerts += judgement.alerts
        parts += [pd.concat(found[role]).assign(trial=trial, role=role) for role in ROLES]
    return pd.concat(parts, ignore_index=True), alerts


def from_one_recording(dataset, features):
    """The access point, enrolled from each recording in turn: model, verdicts on the rest, alerts.

    `other_medium` marks the verdicts that cross between cable and air.
    """
    own = dataset.select(dataset.table["label"] == ACCESS_POINT)
    for capture_id in own.table["capture_id"].unique():
        is_enrolled = own.table["capture_id"] == capture_id
        model = rffi.train(own.select(is_enrolled), features)
        judgement = replay(model, own.select(~is_enrolled))
        crosses = ~judgement.predictions["capture_id"].str.match(capture_id.split("_")[0])
        yield model, judgement.predictions.assign(other_medium=crosses), judgement.alerts
