"""One capture of a fleet: who transmits what, when, from where, and under which address."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.simulate.fleet import Fleet
from rffi.simulate.imitation import IMITATIONS, REPLAY, imitating
from rffi.simulate.link import Link
from rffi.simulate.place import Place
from rffi.simulate.receiver import Receiver

_FRAMES_PLANNED_AT_ONCE = 4096
_BESIDE_THE_VICTIM = Place(level_db=10.0)
"""Where a replay is recorded."""


@dataclass(frozen=True)
class Role:
    """What one device does in a campaign. The defaults are those of an honest one."""

    frame_count: int | None = None
    """By default, the campaign's `frames_per_device`."""
    address_of: int | None = None
    """The device whose address it uses in place of its own."""
    random_addresses: bool = False
    """A new forged address for every frame."""
    frame_types: Sequence[str] | None = None
    """By default, those of the traffic."""
    ssid_of: int | None = None
    """The device whose SSID it announces in place of its own."""
    during: tuple[float, float] = (0.0, 1.0)
    """The fractions of the campaign between which it sends. Two equal ones make a burst."""
    imitates: str = "nothing"
    """How much it copies of the device whose address or SSID it takes: one of `IMITATIONS`."""

    def __post_init__(self) -> None:
        if self.imitates not in IMITATIONS:
            raise RffiError(
                f"cannot imitate {self.imitates!r}; choose from {', '.join(IMITATIONS)}"
            )
        if self.frame_count is not None and self.frame_count < 0:
            raise RffiError(f"a radio cannot send {self.frame_count} frames")
        if not 0 <= self.during[0] <= self.during[1] <= 1:
            raise RffiError(f"{self.during} is not a stretch between 0 and 1")

    @classmethod
    def evil_twin(cls, victim: int, frame_count: int | None = None) -> "Role":
        return cls(frame_count, frame_types=["beacon"], ssid_of=victim)

    @classmethod
    def deauthenticator(cls, victim: int, frame_count: int = 3, at: float = 0.5) -> "Role":
        return cls(frame_count, victim, frame_types=["deauthentication"], during=(at, at))

    @classmethod
    def flood(cls, frame_count: int, frame_type: str = "deauthentication") -> "Role":
        return cls(frame_count, random_addresses=True, frame_types=[frame_type])


class Sender(NamedTuple):
    device: int
    claimed_device: int
    """Whose address its frames carry."""
    frame_count: int
    role: Role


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
    roles: Mapping[int, Role] = field(default_factory=dict)
    """Each key transmits, whatever `devices` says, as its value describes."""

    @property
    def capture_id(self) -> str:
        return self.fleet.capture_id(self.place, self.take)

    @cached_property
    def senders(self) -> list[Sender]:
        devices = range(self.fleet.device_count) if self.devices is None else self.devices
        roles = dict.fromkeys(devices, Role()) | dict(self.roles)
        for device, victim in self.impostors.items():
            roles[device] = replace(roles.get(device, Role()), address_of=victim)
        return [
            Sender(
                device,
                device if role.address_of is None else role.address_of,
                self.frames_per_device if role.frame_count is None else role.frame_count,
                role,
            )
            for device, role in roles.items()
        ]

    @property
    def frame_count(self) -> int:
        return sum(sender.frame_count for sender in self.senders)

    def link(self, sender: Sender) -> Link:
        """Its `radio` and `place` are the sender's true values in this campaign."""
        fleet, role, count = self.fleet, sender.role, sender.frame_count
        victim_device = sender.claimed_device if role.ssid_of is None else role.ssid_of
        own, victim = (fleet.radio(device, self.place) for device in (sender.device, victim_device))
        rng, replayed = fleet.capture_rng(self.place, self.take, sender.device + 1), None
        if role.imitates == REPLAY:
            recording = replace(fleet.conditions, receiver=Receiver())
            replayed = Link(victim, _BESIDE_THE_VICTIM, recording, count, rng)
        radio, spot = imitating(own, victim, role.imitates), fleet.place(sender.device, self.place)
        return Link(radio, spot, fleet.conditions, count, rng, replayed)


def turns(senders: Sequence[Sender], rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """For every frame in the order of time, its sender's index and its number for that sender.

    Each frame falls at random within its even share of its sender's time. Senders with as many
    frames therefore send in rounds, each once a round and in a new order every time.
    """
    counts = np.array([sender.frame_count for sender in senders])
    begins, ends = np.array([sender.role.during for sender in senders]).T
    spans = ends - begins

    def sent_before(progress: float) -> NDArray[np.intp]:
        share = np.clip((progress - begins) / np.maximum(spans, 1e-12), 0, 1)
        return np.rint(counts * share).astype(int)

    sent, stages = np.zeros_like(counts), counts.sum() // _FRAMES_PLANNED_AT_ONCE + 1
    for stage in range(1, stages + 1):
        due = (sent_before(stage / stages) if stage < stages else counts) - sent
        who = np.repeat(np.arange(len(senders)), due)
        numbers = (sent - np.cumsum(due) + due)[who] + np.arange(len(who))
        times = begins[who] + spans[who] * (numbers + rng.random(len(who))) / counts[who]
        order = np.argsort(times, kind="stable")
        yield from zip(who[order].tolist(), numbers[order].tolist(), strict=True)
        sent += due
