"""Writing a dataset a device at a time. `encode` may run on any thread, `append` on one."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
from numpy.typing import NDArray

from rffi.dataset import parquet_file
from rffi.dataset.writer import device_file_name, format_header, format_rows
from rffi.errors import RffiError

_MIXED = "only some of the input files have preambles; convert the two kinds one at a time"


class CsvOutput:
    """A file for each device."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._headers: dict[str, bytes] = {}

    @staticmethod
    def encode(columns: Mapping[str, NDArray]) -> tuple[bytes, bytes]:
        return format_header(columns), format_rows(columns)

    def append(self, address: str, encoded: tuple[bytes, bytes]) -> None:
        header, rows = encoded
        with (self._folder / device_file_name(address)).open("ab") as file:
            if address not in self._headers:
                self._headers[address] = header
                file.write(header)
            if header != self._headers[address]:
                raise RffiError(f"{address}: {_MIXED}")
            file.write(rows)

    def close(self) -> None:
        """No file stays open."""


class ParquetOutput:
    """One file, with a row group for each device."""

    encode = staticmethod(parquet_file.to_arrow)

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pa.parquet.ParquetWriter | None = None

    def append(self, address: str, encoded: pa.Table) -> None:
        self._writer = self._writer or parquet_file.open_writer(self._path, encoded.schema)
        if encoded.schema != self._writer.schema:
            raise RffiError(f"{address}: {_MIXED}")
        self._writer.write_table(encoded)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
