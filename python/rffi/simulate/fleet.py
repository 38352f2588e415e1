"""A seeded fleet of radios, the days on which they are heard, and the places where they stand."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rffi.address import format_address
from rffi.channels import channel_frequency_hz
from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate.conditions import Conditions
from rffi.simulate.link import Link
from rffi.simulate.place import Place
from rffi.simulate.radio import ESP32, MAX_CHAINS, REFERENCE_CHANNEL, Radio
from rffi.simulate.receiver import Receiver
from rffi.simulate.spreads import Spreads
from rffi.simulate.tones import Samples

MAX_DEVICES = 0xFFFF
MAX_ADDRESSES_PER_RADIO = 64

_PATH_COUNT = 6
_DAY = 2**32 - 1
"""Keys the random streams of days, above any place's number."""


@dataclass(frozen=True)
class Fleet:
    """Devices are counted from 0. A device is the same radio in any fleet with this seed."""

    device_count: int
    seed: int = 0
    conditions: Conditions = field(default_factory=Conditions)
    spreads: Spreads = field(default_factory=Spreads)
    makes: Sequence[Radio] = (ESP32,)
    """The average radio of each. The devices take them in turn."""
    addresses_per_radio: int = 1
    """A radio's frames take them in turn."""

    def __post_init__(self) -> None:
        if not 1 <= self.device_count <= MAX_DEVICES:
            raise RffiError(f"a fleet has 1 to {MAX_DEVICES} devices, not {self.device_count}")
        if not 1 <= self.addresses_per_radio <= MAX_ADDRESSES_PER_RADIO:
            limits = f"1 to {MAX_ADDRESSES_PER_RADIO} addresses"
            raise RffiError(f"a radio has {limits}, not {self.addresses_per_radio}")

    @classmethod
    def simple(cls, device_count: int, seed: int = 0) -> "Fleet":
        """ESP32s as far as preambles show them, in short echoes and a perfect receiver."""
        conditions = Conditions(
            cfo_jitter_hz=700,
            cfo_drift_hz=600,
            phase_noise_deg=0,
            power_jitter_db=0,
            receiver=Receiver(),
        )
        make = replace(ESP32, fifth_order=0, window_samples=0, ramp_samples=0)
        return cls(device_count, seed, conditions, Spreads.simple(), (make,))

    def under(self, **conditions: Any) -> "Fleet":
        """The same radios with these `Conditions` changed, as in `fleet.under(channel=36)`."""
        return replace(self, conditions=replace(self.conditions, **conditions))

    @property
    def addresses(self) -> list[str]:
        """The first of each device."""
        return [self.address(device) for device in range(self.device_count)]

    def address(self, device: int, which: int = 0) -> str:
        """Locally administered: 02 (then 06, 0a...), three bytes of the seed, the device from 1."""
        return format_address((0x02 + 4 * which) << 40 | self.seed % 2**24 << 16 | device + 1)

    def ssid(self, device: int) -> str:
        return f"simulated-{self.seed % 2**24}-{device + 1}"

    def radio(self, device: int, place: int = 0) -> Radio:
        """The device's true values on the day when it stands in that place."""
        built = self.spreads.radio_of(self.makes[device % len(self.makes)], self._rng(device))
        return self.spreads.on_a_day(built, self._rng(device, _DAY, self._day(place)))

    def place(self, device: int, place: int = 0) -> Place:
        """Where the device stands in the fleet's arrangement of that number."""
        rng, spreads, conditions = self._rng(device, place), self.spreads, self.conditions
        delays = np.sort([0, *rng.uniform(0, spreads.longest_delay_samples, _PATH_COUNT - 1)])
        retuned_hz = conditions.frequency_hz - channel_frequency_hz(REFERENCE_CHANNEL)
        profile = np.exp(
            -delays * (1 / spreads.longest_delay_samples + 2j * np.pi * retuned_hz / SAMPLE_RATE_HZ)
        )

        def gains() -> tuple[complex, ...]:
            return tuple(rng.standard_normal(2 * _PATH_COUNT).view(complex) * profile)

        spot = Place(
            path_delays_samples=tuple(delays),
            path_gains=gains(),
            level_db=rng.normal(0, spreads.level_db),
            cfo_shift_hz=rng.normal(0, spreads.cfo_shift_hz),
            other_antennas=tuple(gains() for _ in range(MAX_CHAINS - 1)),
        )
        return spot.with_echo(*conditions.echo, rng) if conditions.echo else spot

    def capture_id(self, place: int = 0, take: int = 0) -> str:
        """Day, channel and receiver are named only where they are not the default."""
        conditions, day = self.conditions, self._day(place)
        words = ["simulated", f"seed{self.seed}", f"place{place}", f"take{take}"]
        words += [f"day{day}"] * (day != place)
        words += [f"channel{conditions.channel}"] * (conditions.channel != REFERENCE_CHANNEL)
        words += [conditions.receiver.name] * (conditions.receiver.name != Receiver.name)
        return "-".join(words)

    def capture_rng(self, place: int, take: int, *key: int) -> np.random.Generator:
        """Captures that differ in their `capture_id` share no noise."""
        return np.random.default_rng([zlib.crc32(self.capture_id(place, take).encode()), *key])

    def link(self, device: int, frame_count: int, *, place: int = 0, take: int = 0) -> Link:
        """One capture of a device. Another `take` gives new frames with nothing moved."""
        radio, spot = self.radio(device, place), self.place(device, place)
        rng = self.capture_rng(place, take, device + 1)
        return Link(radio, spot, self.conditions, frame_count, rng)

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

    def _day(self, place: int) -> int:
        return place if self.conditions.day is None else self.conditions.day

    def _rng(self, device: int, *key: int) -> np.random.Generator:
        if not 0 <= device < self.device_count:
            raise IndexError(f"device {device} is not in a fleet of {self.device_count}")
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(device, *key)))
