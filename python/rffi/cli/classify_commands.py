"""What `evaluate`, `benchmark` and `features` do once their options are read."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rffi.cli.classify_input import read, warn_of
from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import first_frames
from rffi.dataset.stored_features import FeaturesUnavailable
from rffi.errors import RffiError
from rffi.evaluation import notes
from rffi.export import write_features
from rffi.files import FileKind, check_output, write_output
from rffi.words import counted

if TYPE_CHECKING:
    from rffi.evaluation.study import Study

_RESULTS = FileKind("a file of results", rb'\{\s*"format_version": \d+,.*"simulated":.*"results":')
_REPORT = FileKind("a report", rb"<!DOCTYPE html>.*<style>\nbody \{ font: 16px/1.5 system-ui")


def features(options: Namespace) -> None:
    export = write_features(
        options.paths,
        options.output,
        options.features,
        kalman_mode=options.kalman,
        vectors=options.vectors,
        stored_features=options.stored_features,
        jobs=options.jobs,
    )
    warn_of(export.omissions)
    print(
        f"Wrote the {options.features} features of {counted(export.rows, 'frame')} of "
        f"{counted(len(export.labels), 'device')} to {options.output}"
    )


def evaluate(options: Namespace) -> None:
    from rffi.evaluation import study
    from rffi.evaluation.result import Method
    from rffi.identification import default_classifier, make_classifier

    if options.classifier:
        make_classifier(options.classifier)  # a wrong name fails before the reading
    _prepare_outputs(options)
    dataset, remarks = _read_sets(options, options.features, ["hardware", "placement"])
    names = list(dataset.features)
    test = (
        read(options.test, names, options.jobs, options.stored_features) if options.test else None
    )
    trial = study.make_trial(dataset, test, options.split, options.seed)
    _warn_of_further(trial.dataset, [dataset, test] if test else [dataset])

    modes = [options.kalman]
    if options.kalman and options.report:
        modes += [mode for mode in ("causal", "published", None) if mode != options.kalman]
    methods = [
        Method(name, options.classifier or default_classifier(name), mode, options.frames)
        for mode in modes
        for name in names
    ]
    compared = study.compare(
        trial, methods, for_report=bool(options.report), seed=options.seed, jobs=options.jobs
    )
    _present(replace(compared, remarks=remarks), options)


def benchmark(options: Namespace) -> None:
    from rffi.evaluation import study

    _prepare_outputs(options)
    dataset, remarks = _read_sets(options, options.features and [options.features], ["smorffi-v1"])
    (name,) = dataset.features
    done = study.benchmark(dataset, name, seed=options.seed, jobs=options.jobs)
    _warn_of_further(done.dataset, [dataset])
    _present(replace(done, remarks=remarks), options)
    if not options.report:
        print("\nFigures 6 and 7 are drawn with --report FILE.html.")


def _read_sets(
    options: Namespace, asked: Sequence[str] | None, default: Sequence[str]
) -> tuple[Dataset, list[str]]:
    """When no set was asked for, files that hold only another one are used as they are."""
    try:
        return read(options.paths, asked or default, options.jobs, options.stored_features), []
    except FeaturesUnavailable as error:
        if asked or not error.stored_sets:
            raise
        name = error.stored_sets[0]
    return read(options.paths, [name], options.jobs, options.stored_features), [notes.stored(name)]


def _warn_of_further(prepared: Dataset, as_read: Sequence[Dataset]) -> None:
    told = {omission for dataset in as_read for omission in dataset.omissions}
    warn_of([omission for omission in prepared.omissions if omission not in told])


def _prepare_outputs(options: Namespace) -> None:
    if options.json and options.report and options.json.resolve() == options.report.resolve():
        raise RffiError(f"{options.json}: named for both --json and --report")
    for path, kind in ((options.json, _RESULTS), (options.report, _REPORT)):
        if path:
            check_output(path, kind)


def _present(study: "Study", options: Namespace) -> None:
    from rffi.report.record import to_json
    from rffi.report.terminal import print_study

    if options.json:
        write_output(options.json, _RESULTS, to_json(study).encode())
    if options.report:
        from rffi.report.page import to_html

        page = to_html(study, first_frames(options.paths), options.jobs)
        write_output(options.report, _REPORT, page.encode(errors="replace"))
    print_study(study)  # last, so that a closed pipe costs no file
    if written := [str(path) for path in (options.json, options.report) if path]:
        print(f"\nWrote {' and '.join(written)}")
