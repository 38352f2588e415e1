"""Identification accuracy on simulated fleets. Nothing was tuned on the seeds used here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import rffi
from rffi.identification import (
    CLASSIFIER_NAMES,
    Model,
    fit_classifier,
    group_frames,
    make_classifier,
    score_groups,
)
from rffi.identification.alerts import SpoofMonitor
from rffi.identification.enrolment import enrol
from rffi.model_settings import Settings
from rffi.simulate import Fleet

SEEDS = range(3001, 3006)
DEVICES, STRANGERS = 123, 30
ENROLMENT_FRAMES, TEST_FRAMES = 300, 96
REAL_PHASE_NOISE_RAD = 0.0035
"""A random walk with this step makes the frequency features vary as in the real SMoRFFI rows."""


@dataclass
class Frames:
    table: pd.DataFrame
    features: pd.DataFrame

    def where(self, wanted: pd.Series) -> "Frames":
        return Frames(self.table[wanted], self.features[wanted])

    def of(self, addresses: Iterable[str]) -> "Frames":
        return self.where(self.table["mac_address"].isin(addresses))


def record(
    fleet: Fleet, count: int, place: int, features: str = "hardware", phase_noise_rad: float = 0
) -> Frames:
    rng, transformer = np.random.default_rng([fleet.seed, place]), rffi.feature_set(features)
    parts = []
    for device in range(fleet.device_count):
        preambles = fleet.preambles(device, count, place=place, late_window=True)
        if phase_noise_rad:
            preambles *= np.exp(1j * rng.normal(0, phase_noise_rad, preambles.shape).cumsum(axis=1))
        parts.append(transformer.transform(preambles))
    table = pd.DataFrame({"mac_address": np.repeat(fleet.addresses, count)}).assign(
        capture_id=place, time_s=0.0, sample_index=lambda table: table.index % count
    )
    return Frames(table, pd.concat(parts, ignore_index=True))


def campaign(fleet: Fleet, **options: object) -> tuple[Frames, Frames, Frames]:
    """The enrolment frames, the later frames of the same capture, and those after a move."""
    first = record(fleet, ENROLMENT_FRAMES + TEST_FRAMES, 0, **options)
    early = first.table["sample_index"] < ENROLMENT_FRAMES
    return first.where(early), first.where(~early), record(fleet, TEST_FRAMES, 1, **options)


def accuracies(
    enrolled: Frames, tests: Sequence[tuple[Frames, int]], classifier_name: str = "gaussian"
) -> list[float]:
    """For each pair of test frames and frames per decision."""
    classifier = make_classifier(classifier_name, jobs=-1)
    fit_classifier(classifier, enrolled.features, enrolled.table)
    results = []
    for test, frames in tests:
        groups = group_frames(test.table, frames)
        best = classifier.classes_[score_groups(classifier, test.features, groups).argmax(axis=1)]
        results.append(np.mean(best == test.table["mac_address"].to_numpy(str)[groups[:, 0]]))
    return results


def model_of(enrolled: Frames, settings: Settings | None = None) -> Model:
    table = enrolled.table
    enrolment = enrol(enrolled.features, table["mac_address"].to_numpy(str), table["capture_id"])
    return Model("hardware", enrolment, settings or Settings())


def open_set(
    enrolled: Frames, test: Frames, frames: int = 4, settings: Settings | None = None
) -> list[float]:
    """The shares recognised and refused, when the fleet's last devices are strangers."""
    model = model_of(enrolled.of(enrolled.table["mac_address"].unique()[:-STRANGERS]), settings)
    predictions = model.predict_groups(test.table, test.features, group_frames(test.table, frames))
    verdicts, known = predictions["verdict"], predictions["mac_address"].isin(model.addresses)
    return [np.mean(verdicts[known] == "match"), np.mean(verdicts[~known] == "unknown")]


def moved_figures(enrolled: Frames, moved: Frames) -> list[float]:
    return accuracies(enrolled, [(moved, 1), (moved, 4)]) + open_set(enrolled, moved)


def alert_figures(enrolled: Frames, moved: Frames, foreign_share: float) -> list[float]:
    """The share of addresses with an alert, when the next device sends some of their frames."""
    rows = np.arange(len(moved.table))
    foreign = np.random.default_rng(0).random(len(rows)) < foreign_share
    features = moved.features.iloc[(rows + foreign * TEST_FRAMES) % len(rows)]
    return [len(SpoofMonitor(model_of(enrolled)).watch(moved.table, features)) / DEVICES]


def print_table(header: Sequence[str], rows: dict[object, Sequence[Sequence[float]]]) -> None:
    """Each row has a list of figures for each seed, of which the mean is printed."""
    print("\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for label, by_seed in rows.items():
        print(f"| {label} | " + " | ".join(f"{x:.2%}" for x in np.mean(by_seed, axis=0)) + " |")


def main() -> None:
    fleets = [Fleet.simple(DEVICES, seed) for seed in SEEDS]
    runs = [campaign(fleet) for fleet in fleets]
    moved_header = ["Moved, 1 frame", "Moved, 4 frames", "Recognised", "Strangers `unknown`"]

    by_seed = []
    for fleet, (enrolled, _, moved) in zip(fleets, runs, strict=True):
        placed, later, _ = campaign(fleet, features="placement")
        by_seed.append(accuracies(placed, [(later, 1)]) + moved_figures(enrolled, moved))
    print_table(
        ["Five fleets", "Nothing moved, `placement`, 1 frame", *moved_header],
        {"Mean": by_seed, "Lowest": [np.min(by_seed, axis=0)]},
    )

    compared = [("hardware", name) for name in CLASSIFIER_NAMES]
    rows: dict[object, Sequence[Sequence[float]]] = {}
    for features, name in [*compared, ("placement", "gaussian"), ("smorffi-v2", "forest")]:
        enrolled, later, moved = campaign(fleets[0], features=features)
        tests = [(later, 1), (moved, 1), (moved, 4)]
        rows[f"`{features}`, `{name}`"] = [accuracies(enrolled, tests, name)]
    print_table(["First fleet", "Nothing moved, 1 frame", *moved_header[:2]], rows)

    rows = {}
    for snr_db in (10, 15, 20, 27, 35):
        noisy = [Fleet.simple(DEVICES, seed).under(snr_db=snr_db) for seed in SEEDS]
        tests = [record(fleet, TEST_FRAMES, 1) for fleet in noisy]
        rows[f"{snr_db} dB"] = [
            moved_figures(run[0], test) for run, test in zip(runs, tests, strict=True)
        ]
    shaky = [campaign(fleet, phase_noise_rad=REAL_PHASE_NOISE_RAD) for fleet in fleets]
    rows["27 dB, with phase noise"] = [moved_figures(first, moved) for first, _, moved in shaky]
    print_table(["SNR after the move", *moved_header], rows)

    print_table(
        ["Frames per decision", "Moved", *moved_header[2:]],
        {
            frames: [
                accuracies(enrolled, [(moved, frames)]) + open_set(enrolled, moved, frames)
                for enrolled, _, moved in runs
            ]
            for frames in (1, 2, 4, 8, 16, 32)
        },
    )
    print_table(
        ["`--false-rejection`", *moved_header[2:]],
        {
            rate: [open_set(first, moved, 4, Settings(rate)) for first, _, moved in runs]
            for rate in (0.001, 0.01, 0.05, 0.1, 0.2)
        },
    )

    large = Fleet.simple(1000 + STRANGERS, SEEDS[0])
    enrolled, _, moved = campaign(large)
    rows = {}
    for size in (10, 30, 100, 300, 1000):
        rows[size] = []
        for start in range(0, min(1001 - size, 10 * size), size):
            own = large.addresses[start : start + size]
            heard = own + large.addresses[-STRANGERS:]
            closed = accuracies(enrolled.of(own), [(moved.of(own), 1), (moved.of(own), 4)])
            rows[size].append(closed + open_set(enrolled.of(heard), moved.of(heard)))
    print_table(["Devices enrolled", *moved_header], rows)

    print_table(
        ["Impostor's share of the frames", f"Addresses with an alert within {TEST_FRAMES} frames"],
        {
            f"{share:.0%}": [alert_figures(first, moved, share) for first, _, moved in runs]
            for share in (0, 0.1, 0.25, 0.5, 1)
        },
    )


if __name__ == "__main__":
    main()
