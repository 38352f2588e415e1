"""Gathers each incident's first frames, and a few of the owner's, until they are on the disk."""

import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffi.features.base import FeatureSet
from rffi.monitoring.messages import Alert

MOST_FRAMES, MOST_OF_AN_ADDRESS, OWNER_FRAMES = 64, 32, 4
MOST_PACKET_BYTES = 2400
"""Only aggregates are longer."""
_MOST_GROWING = 128


class Frame(NamedTuple):
    """A copy of these fields of `watched_frames`."""

    time_s: float
    frequency_hz: float
    mac_address: str
    frame_type: str
    ssid: str
    security: str
    flaws: str
    packet: bytes
    preamble: NDArray[np.complex64]
    reading: np.void


@dataclass
class Exhibit:
    number: int
    kind: str
    label: str
    features: FeatureSet
    """Of the frames' readings."""
    attacker: tuple[Frame, ...] = ()
    owner: tuple[Frame, ...] = ()
    receiver_ppm: float = 0.0
    """What the receiver added to them."""
    is_unsaved: bool = field(default=True, compare=False)


class Evidence:
    """The judge's thread fills it, and another may take the exhibits out.

    The incidents up to `highest_number` have their evidence already.
    """

    def __init__(self, highest_number: int = 0) -> None:
        self.receiver_ppm = 0.0
        self._lock, self._highest_number = threading.Lock(), highest_number
        self._exhibits: dict[int, Exhibit] = {}
        self._owners: dict[str, tuple[Frame, ...]] = {}

    def take_owner(self, label: str, frames: NDArray) -> bool:
        """Verified ones, for an alert that brings no witnesses. Says whether it has enough."""
        kept = (*self._owners.get(label, ()), *map(_copied, frames))[-OWNER_FRAMES:]
        self._owners[label] = kept
        return len(kept) == OWNER_FRAMES

    def take_alert(self, alert: Alert, features: FeatureSet) -> None:
        with self._lock:
            if alert.incident > self._highest_number:
                self._highest_number = alert.incident
                self._exhibits[alert.incident] = Exhibit(
                    alert.incident, alert.kind, alert.label, features
                )
            # One that has dropped out is not begun again, which would replace its files.
            if not (exhibit := self._exhibits.pop(alert.incident, None)):
                return
            self._exhibits[alert.incident] = exhibit
            if len(self._exhibits) > _MOST_GROWING:
                del self._exhibits[next(iter(self._exhibits))]
            if len(exhibit.attacker) < MOST_FRAMES and exhibit.features.name == features.name:
                _add_attackers(exhibit, alert.frames)
            if not exhibit.owner and len(alert.witnesses):
                exhibit.owner = tuple(map(_copied, alert.witnesses[-OWNER_FRAMES:]))
                exhibit.is_unsaved = True

    def unsaved(self) -> list[Exhibit]:
        """Copies. Each comes again until it is `saved`."""
        with self._lock:
            for exhibit in self._exhibits.values():
                owner = self._owners.get(exhibit.label, ())
                if len(exhibit.owner) < len(owner):
                    exhibit.owner, exhibit.is_unsaved = owner, True
            return [
                replace(exhibit, receiver_ppm=self.receiver_ppm)
                for exhibit in self._exhibits.values()
                if exhibit.is_unsaved
            ]

    def saved(self, copy: Exhibit) -> None:
        with self._lock:
            if exhibit := self._exhibits.get(copy.number):
                has_grown = exhibit.attacker is not copy.attacker or exhibit.owner is not copy.owner
                exhibit.is_unsaved = has_grown


def _add_attackers(exhibit: Exhibit, frames: NDArray) -> None:
    counts = Counter(frame.mac_address for frame in exhibit.attacker)
    times_s = {frame.time_s for frame in exhibit.attacker}  # A run's alerts overlap.
    for row, (address, time_s) in enumerate(frames[["mac_address", "time_s"]].tolist()):
        has_room = counts[address] < MOST_OF_AN_ADDRESS and len(exhibit.attacker) < MOST_FRAMES
        if has_room and time_s not in times_s:
            counts[address] += 1
            exhibit.attacker += (_copied(frames[row]),)
            exhibit.is_unsaved = True


def _copied(frame: np.void) -> Frame:
    """A view would keep its whole batch."""
    plain = (frame[name] for name in Frame._fields[:-2])
    return Frame._make([*plain, frame["preamble"].copy(), frame["reading"].copy()])
