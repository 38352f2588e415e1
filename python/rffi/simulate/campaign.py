"""One capture of a fleet: who transmits, from where, and under which address."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rffi.simulate.fleet import Fleet
from rffi.simulate.link import Link


class Sender(NamedTuple):
    device: int
    claimed_device: int
    """Whose address its frames carry."""
    link: Link


@dataclass(frozen=True)
class Campaign:
    fleet: Fleet
    frames_per_device: int
    place: int = 0
    take: int = 0
    devices: Sequence[int] | None = None
    """Those that transmit; all of the fleet by default."""
    impostors: Mapping[int, int] = field(default_factory=dict)
    """Each key transmits, whatever `devices` says, and only under the address of its value."""

    @property
    def capture_id(self) -> str:
        return f"simulated-seed{self.fleet.seed}-place{self.place}-take{self.take}"

    @property
    def claims(self) -> dict[int, int]:
        """For each transmitting device, the device whose address it uses."""
        devices = range(self.fleet.device_count) if self.devices is None else self.devices
        return {device: device for device in devices} | dict(self.impostors)

    @property
    def frame_count(self) -> int:
        return len(self.claims) * self.frames_per_device

    def sender(self, device: int) -> Sender:
        link = self.fleet.link(device, self.frames_per_device, place=self.place, take=self.take)
        return Sender(device, self.impostors.get(device, device), link)
