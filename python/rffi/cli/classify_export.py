"""What `features` and `export` do once their options are read."""

from argparse import Namespace

from rffi.cli.classify_input import read, warn_of
from rffi.dataset.sources import find_sources, refuse_to_replace
from rffi.export import write_features
from rffi.publishing.anonymous import KEPT_COLUMNS
from rffi.publishing.file import check_export, write_export
from rffi.words import counted, printable


def features(options: Namespace) -> None:
    written = write_features(
        options.paths,
        options.output,
        options.features,
        kalman_mode=options.kalman,
        vectors=options.vectors,
        stored_features=options.stored_features,
        sample_rate_hz=options.sample_rate,
        jobs=options.jobs,
    )
    warn_of(written.omissions)
    print(
        f"Wrote the {options.features} features of {counted(written.rows, 'frame')} of "
        f"{counted(len(written.labels), 'device')} to {options.output}"
    )


def export(options: Namespace) -> None:
    refuse_to_replace([options.output], find_sources(options.paths))
    check_export(options.output)
    dataset = read(options, (), keep_preambles=True)
    print(write_export(dataset, options.output, options.anonymise))
    if options.anonymise:
        table = dataset.table.drop(columns="file")
        dropped = [name for name in table if name.lower() not in KEPT_COLUMNS]
        filled = [name for name in dropped if (table[name].dropna().astype(object) != "").any()]
        print(f"Columns left out: {printable(', '.join(filled)) or 'none'}")
    print(f"Wrote {counted(len(dataset), 'frame')} and the data card above to {options.output}")
