"""The Parquet form of a dataset: the CSV files' columns, and a row group for each device."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.dataset.header import ADDRESS_KEY, claimed_label, header_keys, is_dataset_header
from rffi.dataset.raw_rows import RawRows, Source
from rffi.errors import RffiError

FORMAT_VERSION = 1
_VERSION_KEY = b"rffi_format_version"
_BATCH_ROWS = 2048


def to_arrow(columns: Mapping[str, NDArray]) -> pa.Table:
    """Complex vectors become their complex64 bytes, which Parquet copies instead of encoding."""

    def convert(values: NDArray) -> pa.Array:
        if values.ndim == 1:
            return pa.array(values, pa.string() if values.dtype == object else None)
        if values.dtype.kind == "c":
            packed = np.ascontiguousarray(values, "<c8")
            kind = pa.binary(packed.shape[1] * packed.itemsize)
            return pa.Array.from_buffers(kind, len(packed), [None, pa.py_buffer(packed)])
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

    arrays = {name: convert(values) for name, values in columns.items()}
    return pa.table(arrays, metadata={_VERSION_KEY: str(FORMAT_VERSION)})


def open_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        pa.OSFile(bytes(path), "w"),  # As text, a name would have to be UTF-8.
        schema,
        compression="none",
        use_dictionary=[field.name for field in schema if field.type == pa.string()],
        write_statistics=["MAC_address", "label"],
        write_page_checksum=True,
    )


def parquet_sources(path: Path, named: bool) -> list[Source]:
    """One for each row group; none for a file that holds no dataset, unless the user `named` it."""
    with _plain_errors(path), pa.OSFile(bytes(path)) as stream:
        metadata = pq.read_metadata(stream)
        names = tuple(metadata.schema.to_arrow_schema().names)
    if not is_dataset_header(names):
        if named:
            raise RffiError(f"{path}: no `preamble` column and no feature columns")
        return []
    _check(metadata, path)

    keyed = zip(header_keys(names), names, strict=True)
    naming = tuple(name for key, name in keyed if key in (ADDRESS_KEY, "label"))
    sources, first_row = [], 1
    with _open(path, metadata) as file:
        for group in range(metadata.num_row_groups):
            first = next(file.iter_batches(1, [group], naming, use_threads=False), None)
            cells = [str(first[name][0].as_py() or "") for name in naming] if first else []
            label = claimed_label(naming, cells, str(path))
            batches = partial(_batches, path, metadata, group, first_row)
            size = metadata.row_group(group).total_byte_size
            sources.append(Source(str(path), str(path), names, label, size, batches))
            first_row += metadata.row_group(group).num_rows
    return sources


def _check(metadata: pq.FileMetaData, path: Path) -> None:
    version = (metadata.metadata or {}).get(_VERSION_KEY, b"1")
    if not version.isdigit() or int(version) > FORMAT_VERSION:
        raise RffiError(
            f"{path}: format version {version.decode(errors='replace')} needs a later gr-rffi"
        )
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    fixed_bytes = sum(max(metadata.schema.column(i).length, 0) for i in range(metadata.num_columns))
    for what, size, limit in (
        ("columns", metadata.num_columns, limits.MAX_COLUMNS),
        ("bytes of fixed size in a row", fixed_bytes, limits.MAX_PARQUET_CELL_BYTES),
        ("rows", metadata.num_rows, limits.MAX_ROWS),
        (
            "rows in a row group",
            max((g.num_rows for g in groups), default=0),
            limits.MAX_ROW_GROUP_ROWS,
        ),
        (
            "bytes in a row group",
            max((g.total_byte_size for g in groups), default=0),
            limits.MAX_ROW_GROUP_BYTES,
        ),
    ):
        if size > limit:
            raise RffiError(f"{path}: {size:,} {what}; the limit is {limit:,}")


def _batches(
    path: Path, metadata: pq.FileMetaData, group: int, first_row: int
) -> Iterator[RawRows]:
    with _open(path, metadata) as file:
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        for batch in file.iter_batches(_BATCH_ROWS, [group], flat, use_threads=False):
            batch.validate(full=True)
            if max(map(_longest_text, batch.columns), default=0) > limits.MAX_PARQUET_CELL_BYTES:
                raise RffiError(
                    f"{path}: a cell passes the limit of {limits.MAX_PARQUET_CELL_BYTES:,} bytes"
                )
            names = tuple(batch.schema.names)
            columns = dict(zip(header_keys(names), batch.columns, strict=True))
            rows = partial(np.arange, first_row, first_row + batch.num_rows)
            yield RawRows({0: str(path)}, names, columns, rows, unit="row")
            first_row += batch.num_rows


def _longest_text(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    return pc.max(pc.binary_length(column.dictionary)).as_py() or 0


@contextmanager
def _open(path: Path, metadata: pq.FileMetaData) -> Iterator[pq.ParquetFile]:
    """Text stays a dictionary, however often a cell repeats, so its length can be checked first."""
    columns = range(metadata.num_columns)
    with (
        _plain_errors(path),
        pa.OSFile(bytes(path)) as stream,
        pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=columns, page_checksum_verification=True
        ) as file,
    ):
        yield file


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise RffiError(f"{path}: not a readable Parquet file: {error}") from None
