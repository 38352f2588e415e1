"""What `rffi_capture --bursts` writes: a SigMF segment and an annotation for each whole frame."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.layouts.variable import Variable, held
from rffi.preamble import FIELD_SAMPLES

DESCRIPTION = "Whole Wi-Fi frames. These samples hold their payloads."
_COMMENT = (
    r"802\.11 (?P<format>\w+), (?P<rate_mbps>\S+) Mb/s, "
    r"from (?P<mac_address>\S+), in (?P<recording>.*)"
)
_SAMPLE = np.dtype("<c8")
_ECHO_SAMPLES = 32


def burst_variables(path: Path) -> dict[str, Variable]:
    """A window is a frame with its margins. Zeros fill it up to the length of the longest."""
    import pandas as pd  # a capture imports this module, and does not wait for pandas

    metadata = json.loads(path.read_bytes())
    if metadata["global"].get("core:description") != DESCRIPTION:
        raise RffiError("is a recording, not a dataset; rffi_capture makes one from it")
    if not metadata["annotations"]:
        raise RffiError("holds no frames")
    segments, frames = pd.DataFrame(metadata["captures"]), pd.DataFrame(metadata["annotations"])
    data = path.with_suffix(".sigmf-data")
    edges = np.r_[segments["core:sample_start"], data.stat().st_size // _SAMPLE.itemsize]
    starts = frames["core:sample_start"].to_numpy()
    if (starts + frames["core:sample_count"]).max() > edges[-1]:
        raise RffiError(f"{data.name} is cut short")
    own = np.searchsorted(edges, starts, "right") - 1
    spans, leads = np.c_[edges[own], edges[own + 1]], starts - edges[own]
    segments = segments.reindex(
        own, columns=["core:global_index", "core:frequency", "core:datetime"]
    )
    rate_hz = metadata["global"]["core:sample_rate"]
    since_1970 = pd.to_datetime(segments["core:datetime"], utc=True) - pd.Timestamp(0, tz="UTC")
    columns = dict(frames["core:comment"].str.extract(_COMMENT, re.DOTALL).items()) | {
        "label": frames["core:label"],
        "sample_index": segments["core:global_index"] + leads,
        "frequency_hz": segments["core:frequency"],
        "time_s": since_1970.dt.total_seconds() + leads / rate_hz,
        "sample_rate": rate_hz,
    }
    samples = Variable(
        (len(spans), int(np.diff(spans).max())),
        partial(_pieces, data, spans),
        preamble_within=int(leads.max()) + 2 * FIELD_SAMPLES + _ECHO_SAMPLES,
    )
    return {name: held(values) for name, values in columns.items()} | {"samples": samples}


def _pieces(data: Path, spans: NDArray, rows: int) -> Iterator[NDArray]:
    with data.open("rb") as file:
        for some in np.split(spans, range(rows, len(spans), rows)):
            windows = np.zeros((len(some), np.diff(some).max()), _SAMPLE)
            for window, (start, end) in zip(windows, some, strict=True):
                file.seek(start * _SAMPLE.itemsize)
                file.readinto(window[: end - start].data)
            yield windows
