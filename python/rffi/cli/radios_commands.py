"""What `group` and `model` do once their options are read."""

from argparse import Namespace

import numpy as np
import pandas as pd
from rich.table import Table

from rffi.cli.classify_input import read
from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError
from rffi.features.traits import Floats, spans_of
from rffi.files import FileKind, check_output, write_output
from rffi.identification.gallery import Gallery
from rffi.models import Model, load_model, save_model
from rffi.models.addresses import group_addresses
from rffi.text_tables import grid, plain_console
from rffi.words import counted, printable

_GROUPS = FileKind("a file of groups", rb"mac_address,radio\r?\n")


def group(options: Namespace) -> None:
    check_output(options.output, _GROUPS)
    found = group_addresses(read(options, ["whole-frame"]))
    write_output(options.output, _GROUPS, format_header(found) + format_rows(dict(found.items())))
    sizes = found["radio"].value_counts()
    print(
        f"Wrote {options.output}: {counted(len(found), 'address')} on "
        f"{counted(len(sizes), 'radio')}, {(sizes > 1).sum():,} of them with several."
    )


def model(options: Namespace) -> None:
    known = load_model(options.model)
    if not (options.remove or options.rename):
        _describe(known)
        return
    try:
        for device in options.remove:
            known = known.without(device)
        for device, name in options.rename:
            known = known.renamed(device, name)
    except RffiError as error:
        raise RffiError(f"{options.model}: {error}") from None
    save_model(known, options.model)
    changes = [f"removed {device}" for device in options.remove]
    changes += [f"renamed {device} to {name}" for device, name in options.rename]
    summary = f"{', '.join(changes)}; it now holds {counted(len(known.labels), 'radio')}"
    print(f"Wrote {options.model}: {printable(summary)}.")


def _describe(known: Model) -> None:
    console, gallery = plain_console(), known.gallery
    names = ["label", "address", "capture_id", "frequency_hz", "frame_count"]
    profiles = pd.DataFrame({name: gallery.profiles[name] for name in names})
    console.print(
        f"{counted(len(known.labels), 'radio')}, {known.feature_set.name} features, "
        f"a false-rejection rate of {100 * known.settings.false_rejection:g}%."
    )
    for table in (_radios(profiles), _captures(profiles), _traits(gallery)):
        console.print("", table)
    print_networks(known)
    for remark in known.remarks():
        print(printable(remark))


def print_networks(known: Model) -> None:
    """By SSID, so that a twin who was present at the enrolment stands beside the real ones."""
    if (known.networks["role"] == "access_point").any():
        rows = known.networks.sort_values(["ssid", "role", "label"])
        rows = rows[["ssid", "security", "role", "address", "label"]].itertuples(index=False)
        plain_console().print(
            "", grid(("SSID", "Security", "Role", "Address", "Radio"), list(rows), 5)
        )


def _radios(profiles: pd.DataFrame) -> Table:
    rows = [
        (label, " ".join(sorted({*" ".join(own["address"]).split()})), *_counts(own, "capture_id"))
        for label, own in profiles.groupby("label")
    ]
    return grid(("Radio", "Address", "Captures", "Frames"), rows, 2)


def _captures(profiles: pd.DataFrame) -> Table:
    rows = [
        (name, f"{hz / 1e6:g}" if hz else "unknown", *_counts(own, "label"))
        for (name, hz), own in profiles.groupby(["capture_id", "frequency_hz"])
    ]
    return grid(("Capture", "MHz", "Radios", "Frames"), rows, 1)


def _counts(profiles: pd.DataFrame, column: str) -> tuple[str, str]:
    return f"{profiles[column].nunique():,}", f"{profiles['frame_count'].sum():,}"


def _traits(gallery: Gallery) -> Table:
    """The learnt sizes, for the fleet's usual radio."""
    sizes, traits, known = gallery.comparer.sizes, gallery.comparer.traits, gallery.known
    to_columns = sizes.values_of(np.eye(len(sizes.usual))) - sizes.usual
    fields = known.spread, known.jitter, known.drift, known.jump
    variances = np.median(fields, axis=2) @ to_columns**2
    rows = [
        (trait.name, trait.unit, *map(_deviation, variances[:, span]), f"{chance:.0%}")
        for trait, span, chance in zip(traits, spans_of(traits), sizes.jump_chance, strict=True)
    ]
    header = ("Trait", "Unit", "Spread", "Jitter", "Drift", "Jump", "Jump's chance")
    return grid(header, rows, 2)


def _deviation(variances: Floats) -> str:
    """The standard deviation of a typical one of a trait's columns."""
    return np.format_float_positional(variances.mean() ** 0.5, 2, fractional=False, trim="-")
