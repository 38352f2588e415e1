"""What `train` and `predict` do once their options are read."""

from argparse import Namespace
from dataclasses import fields, replace

import pandas as pd

from rffi import identification
from rffi.cli.classify_input import read
from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError
from rffi.features import DEFAULT_FEATURE_SET
from rffi.files import FileKind, check_output, write_output
from rffi.identification.alerts import alerts_in
from rffi.identification.model import VERDICTS
from rffi.identification.model_file import MODEL_FILE
from rffi.model_settings import Settings
from rffi.words import counted

_FEW_FRAMES = 8
_ADDRESSES_SHOWN = 10
_PREDICTIONS = FileKind("a file of predictions", rb"[\w,]*best_match,[\w,]*capture_id[\w,]*\n")


def train(options: Namespace) -> None:
    base = identification.load_model(options.add_to) if options.add_to else None
    name = base.feature_set.name if base else options.features or DEFAULT_FEATURE_SET
    if options.features not in (None, name):
        raise RffiError(f"{options.add_to}: a model of {name} features, not {options.features}")
    given = {field.name: getattr(options, field.name) for field in fields(Settings)}
    chosen = {key: value for key, value in given.items() if value is not None}
    settings = replace(base.settings if base else Settings(), **chosen)
    check_output(options.output, MODEL_FILE)

    dataset = read(options.paths, [name], options.jobs)
    model = (
        base.extended(dataset, settings) if base else identification.train(dataset, name, settings)
    )
    identification.save_model(model, options.output)

    counts = dataset.table["mac_address"].value_counts()
    print(f"Enrolled {counted(len(counts), 'device')} from {counted(len(dataset), 'frame')}.")
    few = sorted(counts.index[counts < _FEW_FRAMES])
    if few:
        more = ", ..." * (len(few) > _ADDRESSES_SHOWN)
        print(
            f"Known only roughly, from fewer than {_FEW_FRAMES} frames: "
            f"{', '.join(few[:_ADDRESSES_SHOWN])}{more}"
        )
    print(
        f"Wrote {options.output}: {counted(len(model.addresses), 'device')}, {name} features, "
        f"a false-rejection rate of {100 * settings.false_rejection:g}%."
    )


def predict(options: Namespace) -> None:
    model = identification.load_model(options.model)
    check_output(options.output, _PREDICTIONS)
    dataset = read(options.paths, [model.feature_set.name], options.jobs)
    predictions = model.predict(dataset, options.frames)
    if predictions.empty:
        raise RffiError(
            f"{options.paths[0]}: no address has {options.frames} frames in one capture; "
            "ask for fewer with --frames"
        )
    cells = {name: _gaps_left_empty(values) for name, values in predictions.items()}
    write_output(options.output, _PREDICTIONS, format_header(cells) + format_rows(cells))

    verdicts = predictions["verdict"].value_counts()
    shares = ", ".join(f"{verdicts.get(verdict, 0):,} {verdict}" for verdict in VERDICTS)
    decisions = counted(len(predictions), "decision")
    print(f"{decisions} of {counted(options.frames, 'frame')} each: {shares}.")
    if left_over := len(dataset) - len(predictions) * options.frames:
        print(f"Left out: {counted(left_over, 'frame')} at the ends, too few for a decision.")
    for sentence in dict.fromkeys(map(str, alerts_in(model, dataset))):
        print(sentence)
    print(f"Wrote {options.output}")


def _gaps_left_empty(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), None) if values.hasnans else values
