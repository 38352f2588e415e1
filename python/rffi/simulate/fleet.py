"""A seeded fleet of radios of one model, and the places where they can stand."""

from dataclasses import dataclass, field

import numpy as np

from rffi.address import format_address
from rffi.errors import RffiError
from rffi.simulate.link import Conditions, Link
from rffi.simulate.place import Place
from rffi.simulate.radio import Radio
from rffi.simulate.transmitter import Samples

MAX_DEVICES = 0xFFFF

ESP32 = Radio(cfo_hz=-28e3, transient_hz=165e3, compression=-0.014, droop_db=0.1)
"""The average of the three SMoRFFI devices that were measured."""

_PATH_COUNT = 6
_LONGEST_DELAY_SAMPLES = 3.0
_PATH_POWER_DECAY_SAMPLES = 1.5


@dataclass(frozen=True)
class Spreads:
    """Standard deviations between radios and, for the last two, between places."""

    cfo_hz: float = 9e3
    transient_hz: float = 15e3
    transient_crossing_samples: float = 3.0
    transient_decay_samples: float = 3.0
    iq_image: float = 0.004
    """Of the real part and of the imaginary one, like `carrier_leak`."""
    carrier_leak: float = 0.008
    compression: float = 0.002
    level_db: float = 4.0
    cfo_shift_hz: float = 400.0


@dataclass(frozen=True)
class Fleet:
    """Devices are counted from 0. A device is the same radio in any fleet with this seed."""

    device_count: int
    seed: int = 0
    conditions: Conditions = field(default_factory=Conditions)
    spreads: Spreads = field(default_factory=Spreads)

    def __post_init__(self) -> None:
        if not 1 <= self.device_count <= MAX_DEVICES:
            raise RffiError(f"a fleet has 1 to {MAX_DEVICES} devices, not {self.device_count}")

    @property
    def addresses(self) -> list[str]:
        return [self.address(device) for device in range(self.device_count)]

    def address(self, device: int) -> str:
        """Locally administered: 02, three bytes of the seed, and the device counted from 1."""
        return format_address(0x02 << 40 | self.seed % 2**24 << 16 | device + 1)

    def radio(self, device: int) -> Radio:
        normal, spreads = self._rng(device).normal, self.spreads
        return Radio(
            cfo_hz=normal(ESP32.cfo_hz, spreads.cfo_hz),
            transient_hz=normal(ESP32.transient_hz, spreads.transient_hz),
            transient_crossing_samples=normal(
                ESP32.transient_crossing_samples, spreads.transient_crossing_samples
            ),
            transient_decay_samples=normal(
                ESP32.transient_decay_samples, spreads.transient_decay_samples
            ),
            iq_image=complex(*normal(0, spreads.iq_image, 2)),
            carrier_leak=complex(*normal(0, spreads.carrier_leak, 2)),
            compression=normal(ESP32.compression.real, spreads.compression),
            droop_db=ESP32.droop_db,
        )

    def place(self, device: int, place: int = 0) -> Place:
        """Where the device stands in the fleet's arrangement of that number."""
        rng = self._rng(device, place)
        delays = np.sort([0, *rng.uniform(0, _LONGEST_DELAY_SAMPLES, _PATH_COUNT - 1)])
        rayleigh = rng.standard_normal(2 * _PATH_COUNT).view(complex)
        return Place(
            path_delays_samples=tuple(delays),
            path_gains=tuple(rayleigh * np.exp(-delays / _PATH_POWER_DECAY_SAMPLES / 2)),
            level_db=rng.normal(0, self.spreads.level_db),
            cfo_shift_hz=rng.normal(0, self.spreads.cfo_shift_hz),
        )

    def link(self, device: int, frame_count: int, *, place: int = 0, take: int = 0) -> Link:
        """One capture of a device. Another `take` gives new frames with nothing moved."""
        rng = self._rng(device, place, take)
        return Link(
            self.radio(device), self.place(device, place), self.conditions, frame_count, rng
        )

    def preambles(
        self,
        device: int,
        frame_count: int,
        *,
        place: int = 0,
        take: int = 0,
        late_window: bool = False,
    ) -> Samples:
        """One capture of a device as rows of 288 samples, in the order of time."""
        link = self.link(device, frame_count, place=place, take=take)
        return link.preambles(late_window=late_window)

    def _rng(self, device: int, *key: int) -> np.random.Generator:
        if not 0 <= device < self.device_count:
            raise IndexError(f"device {device} is not in a fleet of {self.device_count}")
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(device, *key)))
