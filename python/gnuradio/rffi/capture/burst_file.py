"""`--bursts`: whole frames, one after another, as a SigMF recording."""

import itertools
import json
import shutil
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FORMATS
from numpy.typing import NDArray

from gnuradio.rffi.frame_labels import Label, frame_labels
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.recordings.sigmf_file import GENERATOR, sigmf_time
from gnuradio.rffi.resampling import input_indices
from rffi import __version__
from rffi.address import format_address
from rffi.files import FileKind, check_output, errors_naming, whole_file
from rffi.layouts.bursts import DESCRIPTION

_KIND = FileKind("a file of bursts", rb'\{"global": \{"core:description": "Whole Wi-Fi frames')
_EARLIEST_DATE_S = 1e8
"""An earlier time counts from the start of a recording, and is no date."""


class BurstFile(ExitStack):
    """A capture segment and an annotation for each frame. The pair of files appears on closing.

    An earlier pair of that name is kept under a numbered name, and any other file is refused.
    """

    def __init__(self, path: Path, rate_hz: float) -> None:
        super().__init__()
        self.path, self._rate_hz = path, rate_hz
        self.frames = self._samples = 0
        self._writing = threading.Lock()
        data_path = path.with_suffix(".sigmf-data")
        check_output(path, _KIND)
        if path.exists():
            _set_aside(path)
        check_output(data_path, None)
        metadata_draft = self.enter_context(whole_file(path))
        data_draft = self.enter_context(whole_file(data_path, private=True))
        with errors_naming(data_path):
            self._data = self.enter_context(data_draft.open("wb"))
            # On the disk, so that memory stays flat however long a radio runs.
            self._lists = {
                name: self.enter_context(tempfile.TemporaryFile("w+", dir=path.parent))  # noqa: SIM115
                for name in ("captures", "annotations")
            }
        self.callback(self._write_metadata, metadata_draft)

    def write(
        self, source: Input, label: Label, frame: np.void, lead: int, samples: NDArray[np.complex64]
    ) -> None:
        """`lead` of the samples lie before the frame. Several threads may call this."""
        index, frequency_hz = int(frame["sample_index"]), float(frame["frequency_hz"])
        address = format_address(int(frame["transmitter_address"]))
        place = input_indices(np.array([index]), source.index_rate_hz), np.array([frequency_hz])
        (name,) = frame_labels(label, *place, np.array([address], object))
        time_s = float(frame["time_s"]) - lead / self._rate_hz
        about = f"802.11 {FRAME_FORMATS[frame['format']]}, {frame['rate_mbps']:.3g} Mb/s"
        with self._writing, errors_naming(self.path.with_suffix(".sigmf-data")):
            self._data.write(samples.data)
            self._add(
                "captures",
                sample_start=self._samples,
                global_index=index - lead,
                frequency=frequency_hz or None,
                datetime=sigmf_time(time_s) if time_s > _EARLIEST_DATE_S else None,
            )
            self._add(
                "annotations",
                sample_start=self._samples + lead,
                sample_count=min(int(frame["sample_count"]), len(samples) - lead),
                label=name,
                comment=f"{about}, from {address}, in {Path(source.name).name}",
                generator=GENERATOR if name == address else None,
            )
            self._samples += len(samples)
            self.frames += 1

    def _add(self, name: str, **fields: Any) -> None:
        entry = {f"core:{key}": value for key, value in fields.items() if value is not None}
        self._lists[name].write(f"{',' * bool(self.frames)}\n{json.dumps(entry)}")

    def _write_metadata(self, draft: Path) -> None:
        facts = {
            "core:description": DESCRIPTION,
            "core:datatype": "cf32_le",
            "core:sample_rate": self._rate_hz,
            "core:recorder": f"{GENERATOR} {__version__}",
            "core:version": "1.0.0",
        }
        with draft.open("w") as file:
            file.write(f'{{"global": {json.dumps(facts)}')
            for name, entries in self._lists.items():
                file.write(f',\n"{name}": [')
                entries.seek(0)
                shutil.copyfileobj(entries, file)
                file.write("]")
            file.write("}\n")


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
    kept = next(n for n in names if not (n.exists() or n.with_suffix(".sigmf-data").exists()))
    for suffix in (".sigmf-data", ".sigmf-meta"):
        if path.with_suffix(suffix).exists():
            path.with_suffix(suffix).rename(kept.with_suffix(suffix))
    print(f"The earlier {path} is kept as {kept}.", file=sys.stderr)
