"""Networks that share a channel: their exchanges and collisions, as a bystander hears them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate import mac
from rffi.simulate.contention import Burst, Contention, Step
from rffi.simulate.fleet import Fleet
from rffi.simulate.link import Link, Links
from rffi.simulate.modes import Mode
from rffi.simulate.traffic import Traffic
from rffi.simulate.transmitter import Samples, ofdm_frame

TWO_STREAMS = "two_streams"
"""The `rate` of a burst whose header is that of 802.11n at MCS 15. Its body only takes the time."""

_DATA_RATES, _DATA_BYTES = ("12", "24", "mcs3"), (100, 400, 1500)
_CONTROL_RATE = "12"
_CONTROL_BYTES = {"rts": 20, "cts": 14, "ack": 14, "block_ack": 32}
_SNR_AT_ONE_METRE_DB, _LOSS_PER_DECADE_DB, _SHADOWING_DB = 60.0, 35.0, 5.0
_NEAREST_M = 3.0
_LONGEST_S = 5.0


@dataclass(frozen=True)
class BusyAir:
    """The fleet's first radios are access points, and the others their clients in turn."""

    fleet: Fleet
    duration_s: float = 0.1
    place: int = 0
    """Each number is another floor plan."""
    networks: int = 2
    reach_m: float = 15.0
    """Of a client from its access point, and of that from the receiver. The farther, the more
    stations are hidden from each other."""
    rts_share: float = 0.3
    cts_to_self_share: float = 0.1
    two_stream_share: float = 0.3
    """Half of those get a BlockAck, and half an ACK."""

    def __post_init__(self) -> None:
        if not 1 <= self.networks <= self.fleet.device_count / 2:
            raise RffiError(f"{self.fleet.device_count} radios make no {self.networks} networks")
        if not 0 < self.duration_s <= _LONGEST_S:
            raise RffiError(f"busy air lasts up to {_LONGEST_S:g} s, not {self.duration_s:g}")

    def whole(self) -> tuple[Samples, pd.DataFrame]:
        """The samples, and a row for each burst. `follows` is the row before it in its exchange."""
        rng = self.fleet.capture_rng(self.place, 0)
        snr_db = self._snr_db(rng)
        contention = Contention(snr_db[:-1, :-1], lambda sender: self._exchange(sender, rng), rng)
        bursts = contention.run(round(self.duration_s * SAMPLE_RATE_HZ))
        truth = pd.DataFrame([burst.step for burst in bursts], columns=list(Step._fields))
        truth = truth.assign(
            sample_index=[burst.start for burst in bursts],
            mac_address=truth["sender"].map(self.fleet.address),
            follows=pd.array([burst.follows for burst in bursts], "Int64"),
            snr_db=snr_db[truth["sender"].to_numpy(int), -1],
        )
        return self._heard(bursts, snr_db[:-1, -1], rng), truth

    def _snr_db(self, rng: np.random.Generator) -> NDArray[np.float64]:
        """Between every two radios, the receiver being the last. From itself, each is deafened."""
        count = self.fleet.device_count
        spots = self.reach_m * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        spots[self.networks :] += spots[np.arange(self.networks, count) % self.networks]
        spots = np.append(spots, 0)
        distances_m = np.abs(spots[:, None] - spots).clip(_NEAREST_M)
        shadows_db = np.triu(rng.normal(0, _SHADOWING_DB, distances_m.shape))
        snr_db = _SNR_AT_ONE_METRE_DB - _LOSS_PER_DECADE_DB * np.log10(distances_m)
        snr_db += shadows_db + shadows_db.T
        np.fill_diagonal(snr_db, np.inf)
        return snr_db

    def _exchange(self, sender: int, rng: np.random.Generator) -> list[Step]:
        clients = range(sender + self.networks, self.fleet.device_count, self.networks)
        peer = int(rng.choice(clients)) if sender < self.networks else sender % self.networks
        steps = []
        if (protection := rng.random()) < self.rts_share:
            steps = [_control(sender, peer, "rts"), _control(peer, sender, "cts")]
        elif protection < self.rts_share + self.cts_to_self_share:
            steps = [_control(sender, sender, "cts")]
        rate, answer = str(rng.choice(_DATA_RATES)), "ack"
        if rng.random() < self.two_stream_share:
            rate, answer = TWO_STREAMS, str(rng.choice(["ack", "block_ack"]))
        size = int(rng.choice(_DATA_BYTES))
        data = Step(sender, peer, "data", rate, size, _sample_count(rate, size))
        return [*steps, data, _control(peer, sender, answer)]

    def _heard(self, bursts: list[Burst], snr_db: NDArray, rng: np.random.Generator) -> Samples:
        fleet, conditions = self.fleet, self.fleet.conditions
        places = (
            replace(fleet.place(device, self.place), level_db=own_db - conditions.snr_db)
            for device, own_db in enumerate(snr_db)
        )
        links = Links(
            [
                Link(fleet.radio(n, self.place), at, conditions, 0, rng)
                for n, at in enumerate(places)
            ]
        )
        count = max((burst.end for burst in bursts), default=0) + 2 * links.lead_samples
        samples, alike = conditions.noise((count,), rng), defaultdict(list)
        for burst in bursts:
            alike[burst.step.rate, burst.step.length_bytes].append(burst)
        for (rate, _), group in alike.items():
            ideal = _modulated(rate, [self._mpdu(burst.step, rng) for burst in group], rng)
            senders, starts = np.array([(burst.step.sender, burst.start) for burst in group]).T
            received, _ = links.carry(ideal, senders, starts / count, rng, may_duplicate=False)
            for first, row in zip(starts - links.lead_samples, received, strict=True):
                samples[first : first + len(row)] += row
        starts = np.array([burst.start for burst in bursts], int)
        conditions.receiver.hear(samples, starts, 0, rng)
        return samples

    def _mpdu(self, step: Step, rng: np.random.Generator) -> bytes:
        receiver, sender = map(self.fleet.address, (step.receiver, step.sender))
        if step.frame_type == "data":
            return mac.data_frame(sender, step.length_bytes, rng, receiver=receiver)
        return mac.control_frame(step.frame_type, receiver, sender)


def _control(sender: int, receiver: int, frame_type: str) -> Step:
    size = _CONTROL_BYTES[frame_type]
    count = _sample_count(_CONTROL_RATE, size)
    return Step(sender, receiver, frame_type, _CONTROL_RATE, size, count)


@cache
def _sample_count(rate: str, length_bytes: int) -> int:
    return _modulated(rate, [bytes(length_bytes)], np.random.default_rng(0)).shape[1]


def _modulated(rate: str, mpdus: list[bytes], rng: np.random.Generator) -> Samples:
    if rate != TWO_STREAMS:
        return Traffic().bursts(rate, [[mpdu] for mpdu in mpdus], rng)
    psdus = np.frombuffer(b"".join(mpdus), np.uint8).reshape(len(mpdus), -1)
    seeds = rng.integers(1, 128, len(psdus))
    return ofdm_frame(psdus, Mode("ht", 7, guard_ns=400), seeds, mcs=15, length=2 * psdus.shape[1])
