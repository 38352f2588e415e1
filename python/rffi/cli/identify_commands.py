"""What `train` and `predict` do once their options are read."""

from argparse import Namespace

import pandas as pd

from rffi import models
from rffi.cli.classify_input import read, warn_of, with_places
from rffi.cli.identify import settings_of
from rffi.cli.radios_commands import print_networks
from rffi.dataset.roster import read_roster
from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError
from rffi.files import FileKind, check_output, write_output
from rffi.identification.verdicts import VERDICTS
from rffi.models.file import MODEL_FILE
from rffi.monitoring.replay import replay
from rffi.words import counted

_PREDICTIONS = FileKind("a file of predictions", rb"[\w,]*best_match,[\w,]*capture_id[\w,]*\n")


def train(options: Namespace) -> None:
    base = models.load_model(options.add_to) if options.add_to else None
    name = base.feature_set.name if base else options.features
    if options.features not in (None, name):
        raise RffiError(f"{options.add_to}: a model of {name} features, not {options.features}")
    settings = settings_of(options)
    check_output(options.output, MODEL_FILE)

    dataset = read(
        options, [name or "hardware"], are_default=not name, keep_dsss=name in (None, "whole-frame")
    )
    warn_of(dataset.without_flaws().omissions[len(dataset.omissions) :])
    if base:
        model = base.extended(dataset, settings, options.keep_both)
    else:
        model = models.train(dataset, name, settings, options.keep_both)
    models.save_model(model, options.output)

    print_networks(model)
    for remark in model.remarks():
        print(remark)
    print(
        f"Wrote {options.output}: {counted(len(model.labels), 'device')} from "
        f"{counted(model.profiles['frame_count'].sum(), 'frame')}, {model.feature_set.name} "
        f"features, a false-rejection rate of {100 * model.settings.false_rejection:g}%."
    )


def predict(options: Namespace) -> None:
    model = models.load_model(options.model)
    name = model.feature_set.name
    roster = read_roster(options.devices) if options.devices else []
    check_output(options.output, _PREDICTIONS)
    dataset = read(options, [name], keep_dsss=name == "whole-frame")
    dataset = with_places(dataset, options)
    judgement = replay(model, dataset, options.frames, roster=roster)
    predictions = judgement.predictions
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
    for sentence in dict.fromkeys(map(str, [*judgement.notices, *judgement.alerts])):
        print(sentence)
    print(f"Wrote {options.output}")


def _gaps_left_empty(values: pd.Series) -> pd.Series:
    return values.astype(object).where(values.notna(), None) if values.hasnans else values
