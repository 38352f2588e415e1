"""The data card: what somebody who has only the file must know of it."""

from collections.abc import Mapping
from importlib.resources import files
from string import Template

import pandas as pd

import rffi
from rffi.dataset.columns import MEASUREMENTS, NO_PREAMBLE_FORMAT, SIMULATED
from rffi.evaluation.splits import known_values
from rffi.evaluation.trial import Trial
from rffi.words import counted

_MEANINGS = {
    "label": "The device that sent the frame.",
    "label_source": "`exchange` if that was inferred from other frames; these are in no split.",
    "preamble": "Its training fields as received: complex64 at 20 MS/s, little-endian. Of 288 "
    "samples, the first long symbol begins at 160. They are NaN for 802.11b.",
    "capture_id": "The recording.",
    "receiver": "The radio that heard the frame.",
    "day": "The day on which it did.",
    "time_s": "The frame's time in seconds.",
    "sample_index": "Its first sample in the recording.",
    "snr_db": "Its signal-to-noise ratio.",
    "rate_mbps": "Its data rate.",
    "frequency_hz": "The centre of its channel.",
    "format": "Its 802.11 format; `dsss` is 802.11b.",
    "flaws": "What spoils its fingerprint, if anything.",
}
_ANONYMISED = (
    "This file was anonymised. Devices, receivers, days and captures are numbered, times count "
    "from each capture's first frame, and addresses, networks, paths and the collector's own "
    "columns are left out. That hides their names, but not the radios."
)
_AS_COLLECTED = (
    "This file was **not** anonymised. It holds the addresses, networks' names, times and notes "
    "that were collected."
)


def data_card(table: pd.DataFrame, trials: Mapping[str, Trial], is_anonymous: bool) -> str:
    """Markdown. `trials` are by the column that holds their folds."""
    measured = [column.name for column in MEASUREMENTS if column.name in table]
    columns = [f"- `{n}`: {about}" for n, about in _MEANINGS.items() if n in (*table, "preamble")]
    if measured:
        columns.append(
            f"- `{measured[0]}` to `{measured[-1]}`: What gr-rffi measured on the whole frame."
        )
    splits = [f"- `{name}`: {trial.split.description}." for name, trial in trials.items()]
    return Template(files(__package__).joinpath("card.md").read_text("utf-8")).substitute(
        version=rffi.__version__,
        contents="\n".join(f"- {line}" for line in _contents(table)),
        privacy=_ANONYMISED if is_anonymous else _AS_COLLECTED,
        columns="\n".join(columns),
        splits="\n".join(splits) or "There are too few frames or devices for any split.",
    )


def _contents(table: pd.DataFrame) -> list[str]:
    sizes = table["label"].value_counts()
    lines = [
        f"{counted(len(table), 'frame')} of {counted(len(sizes), 'device')}, "
        f"from {sizes.min():,} to {sizes.max():,} of each."
    ]
    nouns = {"capture_id": "capture", "receiver": "receiver", "day": "day"}
    for name, noun in (nouns | {"frequency_hz": "channel"}).items():
        if name in table and (count := len(known_values(table[name])[1])):
            lines.append(f"{counted(count, noun)}.")
    if len(snr_db := table["snr_db"].dropna()):
        low, high = snr_db.quantile([0.05, 0.95])
        lines.append(f"Nine frames in ten have an SNR between {low:.0f} and {high:.0f} dB.")
    for kind, is_such in (
        (
            "Simulated, and so from no real radio",
            table["capture_id"].str.startswith(SIMULATED[:-1]),
        ),
        ("802.11b, and so without a preamble", table["format"] == NO_PREAMBLE_FORMAT),
        ("Flawed, and so in no split", table["flaws"] != ""),
    ):
        if is_such.any():
            lines.append(f"{kind}: {counted(int(is_such.sum()), 'frame')}.")
    return lines
