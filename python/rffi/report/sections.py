"""What a report holds, in order. A section has at most one figure, which takes its name."""

from collections.abc import Iterator
from typing import TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from rffi.dataset.dataset import Dataset
from rffi.evaluation import embedding
from rffi.evaluation.provenance import Provenance
from rffi.evaluation.study import Study
from rffi.report import curves, figures, tables
from rffi.words import counted, some

Part: TypeAlias = str | list[str] | tables.Table | Figure
Sections: TypeAlias = dict[str, list[Part]]
_Sections: TypeAlias = Iterator[tuple[str, list[Part]]]

_PAIRS_SHOWN = 15
_OMISSIONS_SHOWN = 500


def sections_of(study: Study, example: Dataset | None, jobs: int) -> Sections:
    """`example` starts with the frame whose waveform is shown."""
    sections = dict(
        [*_overall(study), *_curves(study), *_of_devices(study), *_of_features(study, jobs)]
    )
    if example:
        frame = example.table.iloc[0]
        about = f"The first frame of {frame['label']} in {frame['file']}."
        sections["One frame"] = [about, figures.one_frame(example.preambles[0])]
    if omissions := study.dataset.omissions:
        rest = ["... --json lists the rest."] * (len(omissions) > _OMISSIONS_SHOWN)
        sections["Left out"] = [[*map(str, omissions[:_OMISSIONS_SHOWN]), *rest]]
    return sections | {"Provenance": [_provenance(study.results[0].provenance)]}


def _overall(study: Study) -> _Sections:
    summary = [table for table in (tables.accuracies(study), tables.verdicts(study)) if table.rows]
    yield "Summary", [*summary, *study.notes]
    if (matrix := study.results[0].matrix) is not None:
        yield "Transfer", [figures.transfer_matrix(matrix), *map(tables.transfer, study.results)]
    if (table := tables.open_set(study)).rows:
        yield "Strangers and impostors", [table, figures.open_set_curves(*study.results)]


def _curves(study: Study) -> _Sections:
    results = [] if study.is_benchmark else study.results
    if any(len(result.by_snr) for result in results):
        about = (
            "By the test frames' own SNR, in steps of 3 dB, with 95% intervals that take decisions "
            "as independent. No noise was added, so a step may hold only a few of the devices."
        )
        yield "Accuracy against SNR", [about, curves.accuracy_against_snr(*results)]
    if any(result.by_enrolment is not None for result in results):
        about = "In the first fold, when only each device's first so many frames train."
        yield (
            "Accuracy against frames enrolled",
            [about, curves.accuracy_against_enrolment(*results)],
        )
    if any(len(result.reliability) for result in results):
        about = (
            "How often the best match is right, by its score. Below the diagonal a method is too "
            "sure of itself. A classifier's score is its probability. A model's is that of "
            "`predict`, which weighs the best match against a stranger, not against its rivals."
        )
        yield "Reliability", [about, curves.reliability(*results)]


def _of_devices(study: Study) -> _Sections:
    result = study.results[0]
    about = f"For {result.method.name}, split `{result.split}`."
    if (devices := len(result.per_device)) > figures.MAX_DEVICES:
        about += f" Of {devices:,} devices, the {figures.MAX_DEVICES} least accurate."
    pairs = tables.confused_pairs(result, _PAIRS_SHOWN)
    mistakes = pairs if pairs.rows else "No device was taken for another."
    yield "Confusion", [about, figures.confusion_matrix(result), mistakes]
    yield "Accuracy per device", [about, figures.accuracy_per_device(result)]
    if figures.cfo_hz_of(result) is not None:
        about = "Carrier frequency offset: the median, and the 5th to 95th percentile"
        about += ", in the least accurate fold." if len(result.trial.folds) > 1 else "."
        yield "CFO per device", [about, figures.cfo_per_device(result)]


def _of_features(study: Study, jobs: int) -> _Sections:
    first = study.results[0]
    if first.importances is not None:
        beside, table = {}, []
        if study.is_benchmark:
            beside["With Kalman"] = study.results[1].importances
            if published := tables.published_importances(study):
                beside["Published"] = pd.Series(published)
            table = [tables.importances(study)]
        yield "Importances", [*table, figures.importances(first, beside)]
    if not first.method.feature_set:
        return

    table = [tables.correlations(study)] if study.is_benchmark else []
    about = f"Of up to {figures.MAX_FEATURES} unfiltered features, over all frames."
    yield "Correlations", [about, *table, figures.correlations(first)]

    about = "Figure 6. " * study.is_benchmark + (
        f"Standardised features of up to {embedding.DEVICES} devices drawn at random, "
        f"up to {embedding.FRAMES_PER_DEVICE} frames of each."
    )
    is_filtered = any(result.method.kalman for result in study.results)
    yield "t-SNE", [about, figures.embedding(first, is_filtered, jobs)]


def _provenance(provenance: Provenance) -> list[str]:
    libraries = ", ".join(f"{name} {version}" for name, version in provenance.libraries.items())
    inputs = [
        f"{given.role.capitalize()}: {counted(given.frames, 'frame')} with the SHA-256 "
        f"{given.sha256}, from {some(given.files)}"
        for given in provenance.inputs
    ]
    versions = f"gr-rffi {provenance.version}, {libraries}"
    return [versions, f"Command: {provenance.command}", f"Seed: {provenance.seed}", *inputs]
