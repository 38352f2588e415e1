"""What `features` does once its options are read."""

from argparse import Namespace

from rffi.cli.classify_input import warn_of
from rffi.export import write_features
from rffi.words import counted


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
