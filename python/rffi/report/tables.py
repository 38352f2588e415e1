"""A study's tables as text, shared by the terminal and the page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.evaluation import paper
from rffi.evaluation.result import Result, verdict_shares
from rffi.evaluation.splits import captures_per_device
from rffi.evaluation.study import Study
from rffi.identification.verdicts import VERDICTS
from rffi.words import counted, plain_number, some

_STRANGER_RATES = (0.01, 0.05, 0.15)
_NONE = "-"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    label_columns: int
    """The columns after these hold numbers."""
    caption: str = ""


def describe_data(study: Study) -> str:
    table = study.dataset.table
    captures = captures_per_device(table)
    fewest, most = captures.min(), captures.max()
    each = (f"{fewest} to " if fewest < most else "") + counted(most, "capture")
    left_out = sum(omission.rows for omission in study.dataset.omissions)
    return (
        f"{len(table):,} {'simulated ' * study.is_simulated}frames of {len(captures):,} devices, "
        f"{each} each" + f"; {counted(left_out, 'row')} left out" * (left_out > 0)
    )


def published_accuracy(result: Result) -> float | None:
    method = result.method
    as_in_paper = result.split == "random" and method.classifier == "forest" and method.frames == 1
    as_in_paper &= not method.is_corrected
    return paper.ACCURACIES.get((method.features_name, method.kalman)) if as_in_paper else None


def accuracies(study: Study) -> Table:
    first = study.results[0]
    header = ["Features", "Classifier", "Split", "Kalman", "Receiver", "Accuracy", "95% interval"]
    unasked = "stored" if study.dataset.table["kalman"].ne("").any() else "none"
    rows = []
    for result in study.results:
        method, (low, high) = result.method, result.interval
        rows.append(
            [method.features_name, method.classifier_name, result.split, method.kalman or unasked]
        )
        rows[-1] += [
            method.correction_name,
            f"{result.accuracy:.2%}",
            f"{100 * low:.1f}-{high:.1%}",
        ]
        if study.is_benchmark:
            rows[-1].append(_format(published_accuracy(result), ".2%"))
    splits = {result.split: result for result in reversed(study.results)}
    frames = first.method.frames
    caption = " ".join(
        f"Split `{split}`: {result.trial.split.description}, {len(result.decisions):,} decisions."
        for split, result in reversed(splits.items())
    )
    caption += f" {counted(frames, 'frame')} a decision."
    if study.is_benchmark:
        return Table(
            "Table 1: accuracy of the 128-tree forest", [*header, "Published"], rows, 5, caption
        )
    return Table("Accuracy of the best match", header, rows, 5, caption)


def verdicts(study: Study) -> Table:
    """Of the results that have verdicts."""
    rows = []
    for result in study.results:
        for senders, decisions, alerts in (
            ("enrolled", result.decisions, f"{len(result.alerts):,}"),
            ("impostors", result.impostors, _NONE),
            ("strangers", result.strangers, _NONE),
        ):
            if (shares := verdict_shares(decisions)) is not None:
                rows.append([result.method.name, senders, *map("{:.1%}".format, shares), alerts])
    caption = (
        "As `predict` would give them. Impostors are strangers in an enrolled device's name: each "
        "device is taken out of the model, and claims the others. All else claim their true label."
    )
    accused = sorted({alert.label for result in study.results for alert in result.alerts})
    caption += f" Falsely accused: {some(accused)}." * bool(accused)
    return Table("Verdicts", ["Method", "Senders", *VERDICTS, "False alerts"], rows, 2, caption)


def transfer(result: Result) -> Table:
    """Of a result that has a matrix."""
    assert result.matrix is not None
    values = list(map(plain_number, result.matrix.index))
    folds = result.accuracy_by_fold.reindex(range(len(values)))
    rows = [
        [name, *(_format(share, ".1%") for share in shares)]
        for name, shares in (
            *zip(values, result.matrix.to_numpy(), strict=True),
            ("all others", folds),
        )
    ]
    caption = (
        "Each value's row trains on the first four fifths of its frames, and tests on every "
        "value's last fifth. The last row is the split itself."
    )
    title = f"Accuracy by training and test {result.split}: {result.matrix.attrs['method']}"
    return Table(title, ["Trained on", *values], rows, 1, caption)


def importances(study: Study) -> Table:
    """The benchmark's: without and with Kalman, beside the paper's."""
    plain, filtered = (result.importances for result in study.results[:2])
    assert plain is not None and filtered is not None
    published = published_importances(study)
    rows = [
        [
            str(name),
            f"{value:.4f}",
            f"{filtered[name]:.4f}",
            _format(published.get(str(name)), ".4f"),
        ]
        for name, value in plain.sort_values(ascending=False).items()
    ]
    header = ["Feature", "Without Kalman", "With Kalman", "Published"]
    return Table("Table 2: feature importance", header, rows, 1)


def published_importances(study: Study) -> dict[str, float]:
    is_table_2 = study.is_benchmark and study.results[0].method.features == "smorffi-v1"
    return paper.IMPORTANCES if is_table_2 else {}


def correlations(study: Study) -> Table:
    """The benchmark's: what the paper says of its Figure 7."""
    features = study.results[0].fingerprints
    pairs = [*paper.CORRELATIONS, ("CFO", "long_freq"), ("short_freq", "long_freq")]
    rows = [
        [
            a,
            b,
            f"{features[a].corr(features[b]):.2f}",
            _format(paper.CORRELATIONS.get((a, b)), ".2f"),
        ]
        for a, b in pairs
        if a in features
    ]
    return Table(
        "Figure 7: correlations", ["Feature", "Feature", "Pearson r", "Published"], rows, 2
    )


def open_set(study: Study) -> Table:
    """A column for each result, since labels make the rows wide."""
    labels = ["Equal-error rate"]
    labels += [f"Recognised, at {rate:.0%} of strangers accepted" for rate in _STRANGER_RATES]
    labels += ["Worst impostor", "  passes for", "  in this share of its decisions"]
    header, columns = [""], [labels]
    for result in study.results:
        if figures := result.open_set:
            recognised, accepted = np.array([figures.recognised, figures.strangers_accepted])
            curve = [recognised[accepted <= rate].max(initial=0) for rate in _STRANGER_RATES]
            pair = [figures.worst_impostor, figures.worst_victim]
            header.append(result.method.name)
            columns.append([f"{rate:.2%}" for rate in (figures.equal_error_rate, *curve)])
            columns[-1] += pair if figures.worst_pair_acceptance else ["none", _NONE]
            columns[-1].append(f"{figures.worst_pair_acceptance:.2%}")
    caption = (
        "Each device in turn plays the stranger. The worst impostor pair is judged at the "
        "equal-error threshold."
    )
    first = study.results[0]
    if first.open_set and first.open_set.decisions < len(first.decisions):
        caption += f" From {first.open_set.decisions:,} decisions drawn at random."
    rows = list(zip(*columns, strict=True)) if len(columns) > 1 else []
    return Table("Open set", header, rows, 1, caption)


def confused_pairs(result: Result, count: int) -> Table:
    rows = [
        [pair.label, pair.best_match, f"{pair.decisions:,}", f"{pair.share:.1%}"]
        for pair in result.confused_pairs.head(count).itertuples()
    ]
    header = ["Device", "Taken for", "Decisions", "Share of the device's"]
    return Table(f"Most-confused pairs: {result.method.name}", header, rows, 2)


def _format(value: float | None, spec: str) -> str:
    return _NONE if value is None or np.isnan(value) else format(value, spec)
