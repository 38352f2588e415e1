"""What `evaluate` and `benchmark` do once their options are read."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rffi.cli.classify_input import read, warn_of
from rffi.cli.identify import settings_of
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.dataset import Dataset
from rffi.dataset.loading import first_frames
from rffi.dataset.stored_features import FeaturesUnavailable
from rffi.evaluation import notes, study
from rffi.evaluation.classifiers import make_classifier
from rffi.evaluation.correction import shows_crystal
from rffi.evaluation.experiment import Experiment
from rffi.evaluation.method import Method
from rffi.features import SHORT_SET, default_feature_set, feature_set
from rffi.report.outputs import Outputs
from rffi.report.terminal import print_study


def evaluate(options: Namespace) -> None:
    if options.classifier:
        make_classifier(options.classifier)  # a wrong name fails before the reading
    settings, outputs = settings_of(options), _checked_outputs(options)
    asked = list(dict.fromkeys(options.features or ()))
    parts = dict.fromkeys(part.name for name in asked for part in feature_set(name).parts())
    dataset, remarks = _read_sets(options, list(parts), ["hardware", "placement"])
    names = asked or list(dataset.features)
    test = _read(options.test, list(dataset.features), options) if options.test else None
    if not options.features and not remarks and names != [SHORT_SET]:
        names = _default_sets([dataset, test] if test else [dataset])

    modes = [options.kalman]
    if options.kalman and outputs.has_figures:
        modes += [mode for mode in ("causal", "published", None) if mode != options.kalman]
    common = {"frames": options.frames, "correct_receiver": not options.no_correction}
    methods = [
        Method.on(dataset, name, options.classifier, kalman=mode, **common)
        for mode in modes
        for name in names
    ]
    models = [method for method in methods if method.is_model] or methods
    methods = [replace(m, settings=settings) if m in models else m for m in methods]
    experiment = Experiment(
        dataset,
        methods,
        options.command,
        test=test,
        split=options.split,
        keep_flawed=options.keep_flawed,
        seed=options.seed,
        jobs=options.jobs,
    )
    _warn_of_further(experiment.trial.dataset, [dataset, test] if test else [dataset])
    compared = study.compare(
        experiment, methods, with_figures=outputs.has_figures, are_asked=bool(options.features)
    )
    _present(replace(compared, remarks=remarks), outputs, options)


def benchmark(options: Namespace) -> None:
    outputs = _checked_outputs(options)
    dataset, remarks = _read_sets(options, options.features and [options.features], ["smorffi-v1"])
    (name,) = dataset.features
    done = study.benchmark(dataset, name, options.command, seed=options.seed, jobs=options.jobs)
    _warn_of_further(done.dataset, [dataset])
    _present(replace(done, remarks=remarks), outputs, options)
    if not outputs.has_figures:
        print("\nFigures 6 and 7 are drawn with --report FILE.html.")


def _default_sets(datasets: Sequence[Dataset]) -> list[str]:
    """`placement` needs an OFDM preamble, which 802.11b frames lack."""
    lack = any((each.table["format"] == NO_PREAMBLE_FORMAT).mean() > 0.5 for each in datasets)
    return ["whole-frame"] if lack else [default_feature_set(datasets[0].table), "placement"]


def _read_sets(
    options: Namespace, asked: Sequence[str] | None, default: Sequence[str]
) -> tuple[Dataset, list[str]]:
    """When no set was asked for, files that hold only another one are used as they are."""
    try:
        return _read(
            options.paths, asked or default, options, not asked and "hardware" in default
        ), []
    except FeaturesUnavailable as error:
        if asked or not error.stored_sets:
            raise
        name = error.stored_sets[0]
    return _read(options.paths, [name], options), [notes.stored(name)]


def _read(
    paths: Sequence[Path], sets: Sequence[str], options: Namespace, are_default: bool = False
) -> Dataset:
    """802.11b rows stay for `whole-frame`, which may turn out to be the default."""
    keep_dsss = "whole-frame" in sets or ("hardware" in sets and not options.features)
    # The correction follows the crystal, and measures it in the preambles if no set shows it.
    keep_preambles = not options.no_correction and not any(
        shows_crystal(feature_set(name)) for name in sets
    )
    return read(
        options,
        sets,
        paths=paths,
        are_default=are_default,
        keep_dsss=keep_dsss,
        keep_preambles=keep_preambles,
    )


def _warn_of_further(prepared: Dataset, as_read: Sequence[Dataset]) -> None:
    told = {omission for dataset in as_read for omission in dataset.omissions}
    warn_of([omission for omission in prepared.omissions if omission not in told])


def _checked_outputs(options: Namespace) -> Outputs:
    outputs = Outputs(options.json, options.report, options.figures, options.figure_format)
    outputs.check()
    return outputs


def _present(done: study.Study, outputs: Outputs, options: Namespace) -> None:
    example = first_frames(options.paths, options.sample_rate) if outputs.has_figures else None
    outputs.write(done, example, options.jobs)
    print_study(done)  # last, so that a closed pipe costs no file
    if written := [str(path) for path in (outputs.json, outputs.report, outputs.figures) if path]:
        print(f"\nWrote {' and '.join(written)}")
