"""A dataset folder while a capture writes to it: its lock, its devices and their numbers."""

import fcntl
import os
import sys
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import NO_PREAMBLE_FORMAT
from rffi.dataset.device_file import DeviceFile
from rffi.dataset.file_names import ENDING_BY_PREAMBLES, check_folder_name, device_file_name
from rffi.dataset.header import as_label
from rffi.dataset.resume import resume
from rffi.dataset.roster import RosterEntry
from rffi.dataset.stored_frames import Multiset, StoredFrames, frame_keys
from rffi.dataset.writer import capture_columns, capture_headings, format_header, format_lines
from rffi.errors import RffiError
from rffi.files import errors_naming

_ROWS_AT_ONCE = 512  # so that their samples and text stay in the processor's cache


@dataclass(slots=True)
class Device:
    label: str
    """By default its address."""
    number: int
    files: dict[bool, DeviceFile] = field(default_factory=dict)
    """By whether their rows have preambles."""
    added: int = 0
    """How many rows this run wrote."""
    name: str = ""
    snr_db: float | None = None
    """Of its latest frame."""

    @property
    def all_rows(self) -> int:
        return sum(file.rows for file in self.files.values())

    @property
    def rows(self) -> int:
        """Towards its count: those with preambles, unless it has sent only 802.11b."""
        file = self.files.get(True) or self.files.get(False)
        return file.rows if file else 0


@dataclass
class RowCounts:
    rows: dict[str, int] = field(
        default_factory=lambda: {"added": 0, "already_stored": 0, "unwanted": 0}
    )
    flaws: Counter[str] = field(default_factory=Counter)
    """The added rows that have each flaw."""
    offered: Multiset = field(default_factory=Multiset)
    """The input's frames so far. One that it holds n times, as a loop does, is stored n times."""


class DatasetFolder:
    """Locks the folder and takes stock of it. `count` is the most rows in a file, or 0.

    If it `has_day`, so must all rows, and its files gain that column.
    """

    def __init__(
        self, path: Path, count: int, roster: Sequence[RosterEntry], has_day: bool = False
    ) -> None:
        self.path = path
        self.count, self.has_day = count, has_day
        self.devices: dict[str, Device] = {}
        self.row_counts = RowCounts().rows
        self.flawed_rows: Counter[str] = Counter()
        self._writing = threading.Lock()
        self._roster = {entry.address: entry for entry in roster}
        self._highest_number = 0
        self._lock: int | None = None
        self._stored = StoredFrames()
        check_folder_name(path, "a capture makes a folder of CSV files")
        with errors_naming(path):
            path.mkdir(parents=True, exist_ok=True)
        if not os.access(path, os.W_OK):
            raise RffiError(f"{path}: cannot write: the folder is read-only")
        self.lock()

    def lock(self) -> None:
        """The kernel drops the lock with the process, so a crash leaves none behind."""
        if self._lock is not None:
            return
        self._lock = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._take_stock()
        except BaseException as error:
            self.unlock()
            if isinstance(error, BlockingIOError):
                raise RffiError(f"{self.path}: in use by another capture") from None
            raise

    def unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def device(self, label: str) -> Device:
        """The device with this label. A new one gets the next number."""
        label = as_label(label)
        return self.devices.get(label) or self._enter(label, self._highest_number + 1)

    def is_full(self, device: Device) -> bool:
        return 0 < self.count <= device.rows

    def append(self, rows: Mapping[str, NDArray], counts: RowCounts) -> None:
        """Give each row to its device, unless that has it already, is full or is not listed.

        `rows` holds `preamble`, and declared columns by name. `counts` is this input's share of
        the folder's. Several threads may call this.
        """
        has_preamble = rows["format"] != NO_PREAMBLE_FORMAT
        labels = rows["label"].tolist()
        codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        owners = np.fromiter(map(codes.__getitem__, labels), np.intp)
        listed = np.ones(len(labels), bool)
        if self._roster:
            listed[:] = list(map(self._roster.__contains__, rows["mac_address"].tolist()))
        with self._writing:
            # Files appear in the order of their numbers, so a rerun after a crash numbers alike.
            names = list(codes)
            devices = {code: self.device(names[code]) for code in np.unique(owners[listed])}
            for kind in (True, False):
                of_kind = has_preamble == kind
                wanting = [code for code, device in devices.items() if self._room(device, kind) > 0]
                wanted = np.flatnonzero(of_kind & listed & np.isin(owners, wanting))
                self._count(counts, unwanted=int(of_kind.sum()) - len(wanted))
                by_device = wanted[np.argsort(owners[wanted], kind="stable")]
                for first in range(0, len(by_device), _ROWS_AT_ONCE):
                    order = by_device[first : first + _ROWS_AT_ONCE]
                    shares = Counter(owners[order].tolist()).items()
                    ordered = {name: values[order] for name, values in rows.items()}
                    self._write(ordered, [(devices[c], size) for c, size in shares], kind, counts)

    def check(self) -> None:
        """Fails if rows that this run wrote are gone."""
        with self._writing:
            for device in self.devices.values():
                for file in device.files.values() if device.added else ():
                    file.check()

    def _room(self, device: Device, has_preambles: bool) -> int:
        file = device.files.get(has_preambles)
        return (self.count or sys.maxsize) - (file.rows if file else 0)

    def _write(
        self,
        rows: dict[str, NDArray],
        shares: list[tuple[Device, int]],
        has_preambles: bool,
        counts: RowCounts,
    ) -> None:
        """The rows stand device by device, and `shares` says how many each has."""
        devices, sizes = zip(*shares, strict=True)
        numbers = np.repeat([device.number for device in devices], sizes)
        rows["label"] = np.repeat(np.array([device.label for device in devices], object), sizes)
        preambles = rows.pop("preamble")[:, : None if has_preambles else 0]
        lines = format_lines(capture_columns(numbers, preambles=preambles, **rows))
        labels = rows["label"].tolist()
        keys = frame_keys(labels, rows["frame_id"].tolist())
        self._stored.name_older_rows(keys, labels, lines)
        is_new = self._stored.lacks(keys, counts.offered).tolist()
        flaws, end, added = rows["flaws"].tolist(), 0, []
        for device, size in shares:
            file = device.files.get(has_preambles) or DeviceFile(
                self.path / device_file_name(device.label, has_preambles),
                format_header(capture_headings(has_preambles, self.has_day)),
            )
            own = range(end, end := end + size)
            new = [row for row in own if is_new[row]]
            if kept := new[: self._room(device, has_preambles)]:
                file.append(list(map(lines.__getitem__, kept)))
                device.files[has_preambles] = file
                device.added += len(kept)
                added += kept
            device.snr_db = float(rows["snr_db"][end - 1])
            self._count(
                counts,
                " ".join(map(flaws.__getitem__, kept)).split(),
                added=len(kept),
                already_stored=size - len(new),
                unwanted=len(new) - len(kept),
            )
        self._stored.add(keys[added])

    def _count(self, share: RowCounts, flaws: Sequence[str] = (), **rows: int) -> None:
        for fate, count in rows.items():
            share.rows[fate] += count
            self.row_counts[fate] += count
        if flaws:
            share.flaws.update(flaws)
            self.flawed_rows.update(flaws)

    def _take_stock(self) -> None:
        self.devices, self._highest_number, self._stored = {}, 0, StoredFrames()
        for has_preambles, ending in ENDING_BY_PREAMBLES.items():
            for path in sorted(self.path.glob(f"*{ending}")):
                if not path.name.startswith(".") and (
                    found := resume(path, has_preambles, self.has_day)
                ):
                    label, number, file = found
                    file.rows = self._stored.read(path, label, has_preambles)
                    device = self.devices.get(label) or self._enter(label, number)
                    if (other := device.files.setdefault(has_preambles, file)) is not file:
                        raise RffiError(f"{path} and {other.path} both hold {label}; keep one")
        self._number_roster()

    def _number_roster(self) -> None:
        """Numbers on disk stay. Then come the roster's own, then each device's place in it."""
        holders = {device.number: device.label for device in self.devices.values()}
        for entry in self._roster.values():
            if entry.number is None:
                continue
            device = self.devices.get(entry.address) or self._enter(entry.address, entry.number)
            if device.number != entry.number:
                raise RffiError(
                    f"{entry.place}: {entry.address} is device {device.number} in {self.path}, "
                    f"not {entry.number}"
                )
            if (holder := holders.setdefault(entry.number, entry.address)) != entry.address:
                raise RffiError(f"{entry.place}: device {entry.number} is already {holder}")
        for position, address in enumerate(self._roster, 1):
            if address not in self.devices and position not in holders:
                self._enter(address, position)
        for entry in self._roster.values():
            self.device(entry.address).name = entry.name

    def _enter(self, label: str, number: int) -> Device:
        self._highest_number = max(self._highest_number, number)
        self.devices[label] = Device(label, number)
        return self.devices[label]
