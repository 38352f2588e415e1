"""A dataset folder while a capture writes to it: its lock, its devices and their numbers."""

import fcntl
import io
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rffi.dataset.device_file import DeviceFile, scan_device_file
from rffi.dataset.roster import RosterEntry
from rffi.dataset.writer import device_file_name
from rffi.errors import RffiError
from rffi.output_file import errors_naming


class DatasetFolder:
    """Locks the folder and takes stock of it. `count` is the most rows for a device, or 0."""

    def __init__(self, path: Path, count: int, roster: Sequence[RosterEntry]) -> None:
        self.path = path
        self.count = count
        self.devices: dict[str, DeviceFile] = {}
        self.row_counts = {"added": 0, "already_stored": 0, "unwanted": 0}
        self._roster = {entry.address: entry for entry in roster}
        self._highest_number = 0
        self._lock: int | None = None
        if path.exists() and not path.is_dir():
            raise RffiError(f"{path}: is a file, not a folder")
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

    def device(self, address: str) -> DeviceFile:
        """The device with this address. A new one gets the next number."""
        if address not in self.devices:
            self._enter(address, self._highest_number + 1)
        return self.devices[address]

    def wanting(self, address: str) -> DeviceFile | None:
        """The device with this address, unless it is full or a roster leaves it out."""
        if self._roster and address not in self._roster:
            return None
        device = self.device(address)
        return None if self.is_full(device) else device

    def is_full(self, device: DeviceFile) -> bool:
        return 0 < self.count <= device.rows

    def append(self, owners: Sequence[DeviceFile], text: bytes) -> None:
        """Give each line of `text` to its owner, unless that has it already or is full."""
        new_lines: dict[str, list[bytes]] = defaultdict(list)
        for device, line in zip(owners, io.BytesIO(text), strict=True):
            if device.stored and device.stored.cancel(line):
                self.row_counts["already_stored"] += 1
            elif 0 < self.count <= device.rows + len(new_lines[device.address]):
                self.row_counts["unwanted"] += 1
            else:
                new_lines[device.address].append(line)
        # Files appear in the order of their numbers, so a rerun after a crash numbers them alike.
        for address, lines in new_lines.items():
            self.devices[address].append(lines)
            self.row_counts["added"] += len(lines)

    def _take_stock(self) -> None:
        self.devices = {}
        for path in sorted(self.path.glob("*_pre.csv")):
            if device := scan_device_file(path):
                if other := self.devices.get(device.address):
                    raise RffiError(f"{path} and {other.path} both hold {device.address}; keep one")
                self.devices[device.address] = device
        self._highest_number = max((device.number for device in self.devices.values()), default=0)
        self._number_roster()

    def _number_roster(self) -> None:
        """Numbers on disk stay. Then come the roster's own, then each device's place in it."""
        holders = {device.number: device.address for device in self.devices.values()}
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

    def _enter(self, address: str, number: int) -> DeviceFile:
        self._highest_number = max(self._highest_number, number)
        self.devices[address] = DeviceFile(self.path / device_file_name(address), address, number)
        return self.devices[address]
