"""A researcher's arrays: windows of samples, labels and further columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rffi.dataset.alignment import CONJUGATED, Fault
from rffi.dataset.columns import AS_GIVEN, SHORT, WINDOW_KIND, WINDOW_RATE
from rffi.dataset.header import checked_names, header_keys
from rffi.dataset.omissions import Omission
from rffi.dataset.raw_rows import RawRows
from rffi.dataset.row_facts import read_facts
from rffi.dataset.windows import Cutter
from rffi.errors import RffiError
from rffi.preamble import SHORT_WINDOW_SAMPLES

FILE = "arrays"
"""What stands for a file's name in `Dataset.table` and in messages."""


def read_arrays(
    samples: ArrayLike,
    labels: ArrayLike,
    columns: Mapping[str, Any],
    rate_hz: float | None,
    keep_windows: bool,
) -> tuple[pd.DataFrame, NDArray[np.complex64], list[Omission]]:
    try:
        windows = as_windows(np.asarray(samples))
    except ValueError:
        raise RffiError("the preambles differ in length; cut them to one") from None
    cells = as_cells({"label": labels}, len(windows)) | as_cells(columns, len(windows))
    names = checked_names(("label", *columns))
    by_key = dict(zip(header_keys(names), cells.values(), strict=True))
    batch = RawRows({0: FILE}, names, by_key, lambda: np.arange(1, len(windows) + 1), "row")
    facts, nameless, unread = read_facts(batch)
    for faults in filter(None, (nameless, *unread)):
        raise RffiError(f"{FILE}, row {min(faults) + 1}: {faults[min(faults)].partition(';')[0]}")

    if keep_windows:
        facts["flaws"][~np.isfinite(windows).all(axis=1)] = "not_finite"
        facts |= {WINDOW_KIND: AS_GIVEN, WINDOW_RATE: Cutter().rate_hz(rate_hz)}
        return pd.DataFrame(facts), windows.astype(np.complex64, "C"), []
    preambles, alignment = Cutter().cut(windows, rate_hz)
    if preambles.shape[1] == SHORT_WINDOW_SAMPLES:
        facts[WINDOW_KIND] = SHORT
    causes = alignment.causes()
    if 2 * len(causes) > len(windows):
        worst = max(batch.left_out(causes), key=lambda omission: omission.rows)
        raise RffiError(f"in {worst.rows:,} of {len(windows):,} preambles, {worst.cause}")
    for row in causes:
        word = "not_finite" if alignment.faults[row] == Fault.NOT_FINITE else "misaligned"
        facts["flaws"][row] = f"{facts['flaws'][row]} {word}".lstrip()
    remarks = dict.fromkeys(np.flatnonzero(alignment.conjugated).tolist(), CONJUGATED)
    remarks |= {row: f"marked as flawed: {cause}" for row, cause in causes.items()}
    return pd.DataFrame(facts), preambles, batch.remarked(remarks)


def as_windows(samples: NDArray) -> NDArray:
    """Complex (frames, samples), from that or from pairs along the last axis or the middle one."""
    if samples.dtype == object:
        samples = np.array(samples.tolist())
    if len(samples.dtype.names or ()) == 2:
        samples = np.stack([samples[name] for name in samples.dtype.names], axis=-1)
    given = f"{samples.dtype} of shape {samples.shape}"
    samples = samples.squeeze(tuple(i for i, size in enumerate(samples.shape) if i and size == 1))
    if samples.dtype.kind in "fiu" and samples.ndim == 3 and 2 in samples.shape[1:]:
        pairs = samples if samples.shape[2] == 2 else samples.swapaxes(1, 2)
        with np.errstate(over="ignore"):
            samples = np.ascontiguousarray(pairs, np.float32).view(np.complex64)[..., 0]
    if samples.dtype.kind != "c" or samples.ndim != 2 or not len(samples):
        raise RffiError(
            "preambles must be complex (frames, samples), or pairs of I and Q "
            f"(frames, samples, 2) or (frames, 2, samples), not {given}"
        )
    return samples


def as_cells(columns: Mapping[str, Any], rows: int) -> dict[str, pa.Array]:
    """Each column has a value for each row, or one for all."""
    cells = {}
    for name, given in columns.items():
        values = np.asarray(given, object if isinstance(given, list | tuple) else None).squeeze()
        if values.shape not in ((), (rows,)):
            raise RffiError(
                f"`{name}` has the shape {np.shape(given)}, not one value for each of "
                f"{rows:,} frames"
            )
        column = _as_column(values.reshape(-1))
        cells[name] = column if values.ndim else pa.repeat(column[0], rows)
    return cells


def _as_column(values: NDArray) -> pa.Array:
    """Numbers stay numbers, and all else becomes text."""
    if values.dtype.kind == "M":
        values = np.datetime_as_string(values, "auto")
    series = pd.Series(values.astype(values.dtype.newbyteorder("="), copy=False)).infer_objects()
    if series.dtype.kind in "biuf":
        return pa.array(series.astype(np.float32) if series.dtype == np.float16 else series)
    codes, distinct = pd.factorize(series)
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in distinct]
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
