"""The accuracy of verdicts, with default settings. Nothing was tuned on the seeds used here.

Arguments name the tables wanted, which are the functions below.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

import rffi  # noqa: E402
from fleets import accuracy, capture_of, share  # noqa: E402
from rffi.dataset.dataset import Dataset, concatenate  # noqa: E402
from rffi.features.traits import Part, spans_of  # noqa: E402
from rffi.identification.learning import learn  # noqa: E402
from rffi.monitoring.replay import Replay, replay  # noqa: E402
from rffi.simulate import (  # noqa: E402
    IMITATIONS,
    MAKES,
    N210,
    NO_TRANSIENT,
    Campaign,
    Fleet,
    Receiver,
    Role,
    Traffic,
)
from situations import (  # noqa: E402
    ENROLMENT_FRAMES,
    ROLES,
    SITUATIONS,
    UNLIKE_FLEETS,
    Situation,
    calibration_error,
    from_one_recording,
    heard,
    lda_accuracy,
    real_impostors,
    real_radios,
    real_recordings,
    real_verdicts,
    two_days_and_another_receiver,
)

OUTSIDE_DATA = ROOT.parent / "shared" / "data"
SEEDS = range(4001, 4006)
DEVICES, STRANGERS = 123, 30
SETS = ("whole-frame", "hardware")
DAY_S, DAY_FRAMES = 86_400, 1_000_000
SHORT_FRAMES = Traffic(["12", "24"], (60, 200), 16)

Rows = Iterator[tuple[str, Sequence[float]]]
"""A label and its figures. Shares that bear one label are averaged, and counts added."""


def accused(judgement: Replay) -> set[str]:
    return {alert.mac_address for alert in judgement.alerts}


def real() -> Rows:
    """Own frames `match` | In its worst trial | Right best match | Left out: `unknown` | Under
    another's address: `match` | Alerts"""
    recordings = real_recordings(OUTSIDE_DATA)
    for features in SETS:
        verdicts, alerts = real_verdicts(recordings, features)
        for label, of_radio in verdicts.groupby("label"):
            own, left_out, swapped = (of_radio[of_radio["role"] == role] for role in ROLES)
            matched = (own["verdict"] == "match").groupby(own["trial"]).mean()
            yield (
                f"`{features}`, {label}, {len(own) // 2} frames",
                [
                    matched.mean(),
                    matched.min(),
                    accuracy(own),
                    share(left_out, "unknown"),
                    share(swapped, "match"),
                    sum(alert.mac_address == label for alert in alerts),
                ],
            )


def access_point() -> Rows:
    """`match` across cable and air | From the worst recording | Alerts"""
    recordings = real_recordings(OUTSIDE_DATA)
    for features in (*SETS, "placement", "paper"):
        _, verdicts, alerts = zip(*from_one_recording(recordings, features), strict=True)
        matched = [share(each[each["other_medium"]], "match") for each in verdicts]
        yield f"`{features}`", [np.mean(matched), min(matched), sum(map(len, alerts))]


def imitators() -> Rows:
    """As they are: an alert | `match` | On the victim's carrier: an alert | `match`"""
    radios = real_radios(OUTSIDE_DATA)

    def without_the_pair(enrolled: Dataset, *pair: str) -> rffi.Model:
        """With the priors of how makes differ taken from the other three radios alone."""
        others = concatenate([own for name, (_, own) in radios.items() if name not in pair])
        seen, model = rffi.train(others).profiles, rffi.train(enrolled)
        traits = list(model.feature_set.traits())
        for index, (trait, span) in enumerate(zip(traits, spans_of(traits), strict=True)):
            shown = seen[np.isfinite(seen["mean_noise"][:, index])]
            means = pd.DataFrame(shown["mean"][:, span]).groupby(shown["label"]).mean()
            if len(means) > 1 and trait.part in (Part.RADIO, Part.CHAIN):
                makes = np.hypot(means.var().mean() ** 0.5, trait.spread.each)
                traits[index] = replace(trait, usual=means.mean().to_numpy(), makes=makes)
        sizes = learn(model.profiles, traits)
        return rffi.Model(model.feature_set.name, model.enrolment, model.settings, sizes)

    cases = {f"`{name}`": {"features": name} for name in SETS}
    for name, options in (cases | {"Refitted": {"train": without_the_pair}}).items():
        pairs = real_impostors(radios, **options)
        yield name, pairs.groupby("is_tuned")[["alert", "match"]].mean().to_numpy().ravel()


def ladder() -> Rows:
    """Of the victim's make: an alert | `match` | Three forged deauthentications | Of another make:
    an alert | `match` | Three | Others accused"""
    count, other_makes = 20, list(MAKES.values())[4:]
    victims = dict(enumerate(range(0, count, 2), count))
    for seed in SEEDS:
        model = rffi.train(Situation().enrolment(count, seed))
        plain = Fleet(2 * count, seed)
        mixed = replace(plain, makes=[*plain.makes * count, *other_makes * count])
        spoofed = set(map(plain.address, victims.values()))
        for rung in IMITATIONS:
            figures, innocent = [], 0
            for radios in (plain, mixed):
                roles = {d: Role(24, victim, imitates=rung) for d, victim in victims.items()}
                later = heard(Campaign(radios, 24, 1, 0, range(1, count, 2), roles=roles))
                silent = replay(model, later)
                theirs = silent.predictions[silent.predictions["label"].isin(spoofed)]
                roles = {
                    d: replace(Role.deauthenticator(v), imitates=rung) for d, v in victims.items()
                }
                beside = replay(model, heard(Campaign(radios, 24, 1, 1, range(count), roles=roles)))
                caught = [len(accused(each) & spoofed) / len(spoofed) for each in (silent, beside)]
                figures += [caught[0], share(theirs, "match"), caught[1]]
                innocent += len((accused(silent) | accused(beside)) - spoofed)
            yield rung, [*figures, innocent]


def own_three() -> Rows:
    """Owners | Accused"""
    kinds = [*["data"] * 7, "deauthentication"]
    traffic = Traffic(["6", "12", "24"], (100, 500), frame_types=kinds)
    for seed in SEEDS:
        enrolled = Situation().enrolment(DEVICES, seed)
        later = heard(Campaign(Fleet(DEVICES, seed), 40, place=1), traffic)
        for features in SETS:
            found = replay(rffi.train(enrolled, features), later)
            yield f"`{features}`", [DEVICES, len(accused(found))]


def few_frames() -> Rows:
    """Owners | `match`, 1 frame | Accused"""
    radios = Fleet(1000, SEEDS[0])
    enrolled = heard(Campaign(radios, ENROLMENT_FRAMES), SHORT_FRAMES)
    later = heard(Campaign(radios, 120, place=1), Traffic(["54"], 28, gap_us=16))
    for count in (3, 8, 16, 24, ENROLMENT_FRAMES):
        is_early = enrolled.table.groupby("label").cumcount() < count
        found = replay(rffi.train(enrolled.select(is_early)), later)
        figures = radios.device_count, share(found.predictions, "match"), len(accused(found))
        yield f"Enrolled from {count} frames", figures


def unlike() -> Rows:
    """Best match, 1 frame | An LDA's | Calibration error | `match` | Accused"""
    for seed in SEEDS[:3]:
        for name, options in UNLIKE_FLEETS.items():
            enrolled, later = two_days_and_another_receiver(Fleet(DEVICES, seed, **options))
            for features in SETS:
                model = rffi.train(enrolled, features)
                found = replay(model, later)
                yield (
                    f"`{features}`, {name}",
                    [
                        accuracy(found.predictions),
                        lda_accuracy(enrolled, later, features),
                        calibration_error(model, later),
                        share(found.predictions, "match"),
                        len(accused(found)),
                    ],
                )


def fleet() -> Rows:
    """Best match, 1 frame | Best match, 4 frames | `match`, 4 frames | Accused"""
    cases = {
        "27 dB": Situation(),
        "17 dB": Situation({"snr_db": 17}),
        "another receiver and channel": Situation(
            {"channel": 11, "receiver": Receiver.numbered(1)}
        ),
        "no transient": Situation(fleet={"makes": [NO_TRANSIENT]}),
    }
    for seed in SEEDS:
        plain = Situation().enrolment(DEVICES, seed)
        for name, case in cases.items():
            enrolled = case.enrolment(DEVICES, seed) if case.fleet else plain
            later = case.later(DEVICES, seed, 24)
            for features in SETS:
                model = rffi.train(enrolled, features)
                one, four = replay(model, later), model.predict(later, 4)
                figures = accuracy(one.predictions), accuracy(four), share(four, "match")
                yield f"`{features}`, {name}", [*figures, len(accused(one))]


def situations() -> Rows:
    """`whole-frame`: `match` | `undecided` | Accused | `hardware`: `match` | `undecided` |
    Accused"""
    for seed in SEEDS:
        for name, situation in SITUATIONS.items():
            enrolled, later = situation.enrolment(24, seed), situation.later(24, seed, 48)
            figures: list[float] = []
            for features in SETS:
                judgement = replay(rffi.train(enrolled, features), later, 4)
                figures += [share(judgement.predictions, name) for name in ("match", "undecided")]
                figures.append(len(accused(judgement)))
            yield name, figures


def impostors() -> Rows:
    """Caught within 24 frames | Others accused | Taken for an enrolled radio in an alert | Their
    single frames `unknown` | `match`"""
    enrolled_count = DEVICES - STRANGERS
    victims = {enrolled_count + number: 3 * number for number in range(STRANGERS)}
    for seed in SEEDS:
        enrolled = Situation().enrolment(enrolled_count, seed)
        radios = Fleet(DEVICES, seed).under(receiver=replace(N210, crystal_ppm=2))
        later = heard(Campaign(radios, 12, place=1, impostors=victims))
        spoofed = set(map(radios.address, victims.values()))
        for features in SETS:
            judgement = replay(rffi.train(enrolled, features), later)
            senders = later.table["sender"].to_numpy()[judgement.rows[:, 0]]
            theirs = judgement.predictions[senders >= enrolled_count]
            yield (
                f"`{features}`",
                [
                    len(accused(judgement) & spoofed) / STRANGERS,
                    len(accused(judgement) - spoofed),
                    sum(bool(alert.best_match) for alert in judgement.alerts),
                    share(theirs, "unknown"),
                    share(theirs, "match"),
                ],
            )


def day() -> Rows:
    """Frames | `match`, 1 frame | Alerts"""
    enrolled = Situation().enrolment(DEVICES, SEEDS[0])
    radios = Fleet(DEVICES, SEEDS[0]).under(duration_s=DAY_S, receiver=replace(N210, warming_ppm=3))
    later = heard(Campaign(radios, DAY_FRAMES // DEVICES + 20, place=1), SHORT_FRAMES)
    for features in SETS:
        judgement = replay(rffi.train(enrolled, features), later)
        figures = len(later), share(judgement.predictions, "match"), len(judgement.alerts)
        yield f"`{features}`", figures


def dsss() -> Rows:
    """Best match, 4 frames | `match` | Accused"""
    traffics = {"OFDM": (), "802.11b": (Traffic(["1", "2", "5.5", "11"], (60, 200)),)}
    for seed in SEEDS[:3]:
        for make, options in (("ESP32s", {}), ("No transient", {"makes": [NO_TRANSIENT]})):
            radios = Fleet(30, seed, **options)
            later = {k: heard(Campaign(radios, 16, place=1), *v) for k, v in traffics.items()}
            for first, traffic in traffics.items():
                model = rffi.train(heard(Campaign(radios, ENROLMENT_FRAMES), *traffic))
                for second in sorted({"802.11b", *traffics.keys() - {first}}):
                    judgement = replay(model, later[second], 4)
                    found = judgement.predictions
                    figures = accuracy(found), share(found, "match"), len(accused(judgement))
                    yield f"{make}, enrolled on {first}, heard on {second}", figures


def simple() -> Rows:
    """Best match, 1 frame | Best match, 4 frames | Enrolled: `match` | Strangers: `unknown`"""
    for seed in SEEDS:
        radios = Fleet.simple(DEVICES, seed)
        first = _measured(capture_of(radios, 396), "placement")
        is_early = first.table.index % 396 < 300
        enrolled, unmoved = first.select(is_early), first.select(~is_early)
        some = enrolled.select(enrolled.table["label"].isin(radios.addresses[:-STRANGERS]))
        cases = [("placement", "nothing moved", unmoved)]
        for snr_db in (35, 27, 20, 15, 10):
            moved = _measured(capture_of(radios.under(snr_db=snr_db), 96, 1), "hardware")
            cases.append(("hardware", f"moved, {snr_db} dB", moved))
        models = {
            name: [rffi.train(rows, name) for rows in (enrolled, some)]
            for name in ("placement", "hardware")
        }
        for features, name, later in cases:
            everyone, fewer = models[features]
            found = fewer.predict(later, 4)
            is_known = found["label"].isin(fewer.labels)
            figures = [accuracy(everyone.predict(later, frames)) for frames in (1, 4)]
            figures += [share(found[is_known], "match"), share(found[~is_known], "unknown")]
            yield f"`{features}`, {name}", figures


def _measured(dataset: Dataset, name: str) -> Dataset:
    return replace(dataset, features={name: rffi.feature_set(name).measure(dataset.preambles)})


def print_table(name: str, header: str, rows: Rows) -> None:
    labels, figures = zip(*rows, strict=True)
    table = pd.DataFrame(figures, labels).groupby(level=0, sort=False)
    print(f"\n| {name} | {' '.join(header.split())} |\n|---|" + "--:|" * len(figures[0]))
    for label, own in table:
        cells = [
            f"{column.sum():,}" if column.dtype == np.int64 else f"{column.mean():.2%}"
            for _, column in own.items()
        ]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    of_real = real, access_point, imitators
    of_alerts = ladder, own_three, few_frames, impostors, day
    of_verdicts = unlike, fleet, situations, dsss, simple
    tables = {function.__name__: function for function in (*of_real, *of_alerts, *of_verdicts)}
    for wanted in sys.argv[1:] or tables:
        print_table(wanted, tables[wanted].__doc__ or "", tables[wanted]())
