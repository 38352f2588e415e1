"""Writing a dataset a few devices at a time. `encode` may run on any thread, `append` on one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rffi.dataset import parquet_file
from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.file_names import device_file_name
from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError

_MIXED = "only some of the input files have preambles; convert the two kinds one at a time"


class CsvOutput:
    """A file for each device, and another for its 802.11b frames."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._headers: dict[str, bytes] = {}

    @staticmethod
    def encode(columns: Mapping[str, NDArray]) -> list[tuple[str, bytes, bytes]]:
        """The name, header and rows of each file."""
        pieces = []
        is_ofdm = columns["format"] != NO_PREAMBLE_FORMAT
        for has_preambles in set(is_ofdm.tolist()):
            rows = slice(None) if is_ofdm.all() else is_ofdm == has_preambles
            cells = {n: v[rows] for n, v in columns.items() if has_preambles or v.ndim == 1}
            lines = np.array(format_rows(cells).splitlines(keepends=True), object)
            labels = np.where(cells["label"] == "", cells["MAC_address"], cells["label"])
            for label, own in pd.Series(lines).groupby(labels).indices.items():
                name = device_file_name(str(label), has_preambles)
                pieces.append((name, format_header(cells), b"".join(lines[own])))
        return pieces

    def append(self, encoded: list[tuple[str, bytes, bytes]]) -> None:
        for name, header, rows in encoded:
            with (self._folder / name).open("ab") as file:
                if name not in self._headers:
                    self._headers[name] = header
                    file.write(header)
                if header != self._headers[name]:
                    raise RffiError(f"{name}: {_MIXED}")
                file.write(rows)

    def close(self) -> None:
        """No file stays open."""


class ParquetOutput:
    """One file, with a row group for each device, or for several small ones."""

    encode = staticmethod(parquet_file.to_arrow)

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pa.parquet.ParquetWriter | None = None

    def append(self, encoded: pa.Table) -> None:
        self._writer = self._writer or parquet_file.open_writer(self._path, encoded.schema)
        if encoded.schema != self._writer.schema:
            raise RffiError(f"{self._path.name}: {_MIXED}")
        self._writer.write_table(encoded)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
