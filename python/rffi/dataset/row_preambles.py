"""From a batch of cells to preambles that lie in our window."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rffi.dataset import cells
from rffi.dataset.alignment import CONJUGATED, Alignment, Fault, align
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.raw_rows import RawRows
from rffi.errors import RffiError
from rffi.preamble import WINDOW_SAMPLES

_NO_SAMPLE = complex(np.nan, np.nan)
_ROWS_PER_PROBE = 32


def read_preambles(
    batch: RawRows, facts: Mapping[str, NDArray], rate_hz: float | None
) -> tuple[NDArray[np.complex64], cells.Faults, cells.Faults]:
    """The preambles, the rows that have none to use, and remarks on rows that stay.

    They are NaN for 802.11b, and have no samples at all in a file of features alone.
    """
    is_dsss = facts["format"] == NO_PREAMBLE_FORMAT
    if "preamble" not in batch.columns:
        width = WINDOW_SAMPLES if is_dsss.all() else 0
        return np.full((len(batch), width), _NO_SAMPLE, np.complex64), {}, {}
    if batch.cutter:
        windows = cells.read_windows(batch.columns["preamble"])
        try:
            preambles, alignment = batch.cutter.cut(windows, rate_hz)
        except RffiError as error:
            raise RffiError(f"{batch.files[0]}: {error}") from None
        faults = alignment.causes()
        remarks = dict.fromkeys(np.flatnonzero(alignment.conjugated).tolist(), CONJUGATED)
    else:
        preambles, faults = cells.read_preambles(batch.columns["preamble"])
        checked = ~is_dsss & (facts["flaws"] == "")
        checked[list(faults)] = False
        misplaced, remarks = _check(preambles, np.flatnonzero(checked), facts)
        faults |= misplaced
    preambles[is_dsss] = _NO_SAMPLE
    faults = {row: cause for row, cause in faults.items() if not is_dsss[row]}
    return preambles, faults, {row: words for row, words in remarks.items() if row not in faults}


def read_given_windows(
    batch: RawRows, width: bool | int
) -> tuple[NDArray[np.complex64], cells.Faults]:
    """Of a file of arrays: its windows as they came, and the rows that have none to use."""
    windows = cells.read_windows(batch.columns["preamble"])
    if width is not True:
        windows = np.pad(windows[:, :width], [(0, 0), (0, max(width - windows.shape[1], 0))])
    bad_rows = np.flatnonzero(~np.isfinite(windows).all(axis=1)).tolist()
    return windows, dict.fromkeys(bad_rows, "the window is not finite")


def _check(
    preambles: NDArray[np.complex64], rows: NDArray[np.intp], facts: Mapping[str, NDArray]
) -> tuple[cells.Faults, cells.Faults]:
    """These should be in place. All are searched only if a few of each file show that they are not.

    Rows that name a capture come from our receiver, which keeps frames that are hard to find again.
    """
    files = facts["file"][rows]
    probes = np.union1d(rows[::_ROWS_PER_PROBE], rows[1:][files[1:] != files[:-1]])
    probed = preambles[probes]
    found = align(probed, probed)
    is_ours = facts["capture_id"] != ""
    is_off = found.conjugated | _is_misplaced(found, is_ours[probes])
    is_lost = found.faults == Fault.NOT_FOUND
    if 2 * is_lost.sum() > len(probes):
        cause = found.causes()[int(is_lost.argmax())]
        return {}, dict.fromkeys(probes[is_lost & ~is_ours[probes]].tolist(), cause)
    if not (is_off & ~is_ours[probes]).any() and 2 * is_off.sum() <= len(probes):
        return {}, {}
    searched = preambles[rows]
    found = align(searched, searched)
    preambles[rows] = searched
    misplaced = _is_misplaced(found, is_ours[rows])
    return (
        {int(rows[i]): cause for i, cause in found.causes().items() if misplaced[i]},
        dict.fromkeys(rows[found.conjugated].tolist(), CONJUGATED),
    )


def _is_misplaced(alignment: Alignment, is_ours: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """In a capture, zeros at the start are a squelch's."""
    is_cut = (alignment.faults == Fault.PADDED_START) & ~is_ours
    return is_cut | np.isin(alignment.faults, (Fault.MISALIGNED, Fault.PADDED_END))
