"""A campaign as the IQ samples that a receiver would record, made a block at a time."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.signal
from numpy.typing import NDArray

from rffi.address import format_address
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate import mac
from rffi.simulate.campaign import Campaign, turns
from rffi.simulate.formats import rate_named
from rffi.simulate.link import ARRIVAL, Link, Links
from rffi.simulate.receiver import AVERAGE_LEVEL_DBFS
from rffi.simulate.signals import phasors
from rffi.simulate.tones import Samples
from rffi.simulate.traffic import Traffic, check_frame_types

TRUTH_COLUMNS = (
    *("sample_index", "device_number", "mac_address", "rate", "snr_db"),
    *("time_s", "frame_type", "length_bytes", "cfo_hz", "clock_ppm", "power_db"),
    *("duplicate", "squelched"),
)

_BLOCK_SAMPLES = 1 << 21
_BATCH_SAMPLES = 1 << 18
"""Worked on at once, so that they stay in the processor's cache."""
_FFT_ROWS = 4
"""SciPy transforms so many rows at once, and any that are left over one by one."""
_BURSTS_PER_LENGTH = 16
"""In a block, so many bursts share their rate and length, and can be modulated together."""
_MARGIN_SAMPLES = 200
"""Noise before the first burst and after the last; more than a channel smears a burst."""
_FORGED_ADDRESS_BITS = 0x02 << 40
"""Locally administered, and so no vendor's."""


class _Burst(NamedTuple):
    sender: int
    mac_address: str
    rate: str
    frame_type: str
    mpdus: list[bytes]


class Air:
    """What a campaign puts on the air. Every pass over it gives the same samples.

    They span the widest frames' channel, in which narrower frames lie on the campaign's channel.
    """

    def __init__(self, campaign: Campaign, traffic: Traffic | None = None) -> None:
        self.campaign, self.traffic = campaign, traffic or Traffic()
        self._frame_types = [
            sender.role.frame_types or self.traffic.frame_types for sender in campaign.senders
        ]
        for frame_types in self._frame_types:
            check_frame_types(frame_types)
        conditions, self._scale = campaign.fleet.conditions, self.traffic.width_mhz // 20
        self.sample_rate_hz = self._scale * SAMPLE_RATE_HZ
        self.centre_hz = conditions.frequency_hz + conditions.centre_offset_hz(
            self.traffic.width_mhz
        )
        self._gap_samples = round(self.traffic.gap_us * 1e-6 * self.sample_rate_hz)
        self._slot_samples = self._gap_samples + self._scale * np.mean(
            [
                self.traffic.burst_samples(rate, length_bytes)
                for rate in self.traffic.rates
                for length_bytes in self.traffic.length_range_bytes
            ]
        )

    @cached_property
    def links(self) -> dict[int, Link]:
        """By device, counted from 0. A link's `radio` and `place` are that sender's true values."""
        return {sender.device: self.campaign.link(sender) for sender in self.campaign.senders}

    @property
    def expected_samples(self) -> int:
        return round(self.campaign.frame_count * self._slot_samples)

    @property
    def loudest_dbfs(self) -> float:
        power_db = max(self.campaign.fleet.conditions.powers_db)
        return AVERAGE_LEVEL_DBFS + power_db + max(k.place.level_db for k in self.links.values())

    def whole(self) -> tuple[Samples, pd.DataFrame]:
        """All of `blocks` at once."""
        samples, truths = zip(*self.blocks(), strict=True)
        return np.concatenate(samples), pd.concat(truths, ignore_index=True)

    def blocks(self) -> Iterator[tuple[Samples, pd.DataFrame]]:
        """The samples in order, with `TRUTH_COLUMNS` for the bursts that begin in each block."""
        campaign, conditions = self.campaign, self.campaign.fleet.conditions
        rng = campaign.fleet.capture_rng(campaign.place, campaign.take)
        links, order = Links(list(self.links.values())), turns(campaign.senders, rng)
        block_bursts = _rounded(_BLOCK_SAMPLES / self._slot_samples, _BURSTS_PER_LENGTH)
        first_sample, burst_count = 0, campaign.frame_count
        # A burst's echoes reach across the end of its block, so that end waits for the next block.
        margin_samples, lead_samples = (
            self._scale * _MARGIN_SAMPLES,
            self._scale * links.lead_samples,
        )
        seam = np.zeros(2 * margin_samples, np.complex64)
        for first_burst in range(0, burst_count, block_bursts):
            bursts = self._bursts(list(islice(order, block_bursts)), rng)
            progress = (first_burst + np.arange(len(bursts))) / burst_count
            received, arrivals = self._carried(bursts, links, progress, rng)
            slots = np.array(list(map(len, received))) - 2 * lead_samples + self._gap_samples
            starts = margin_samples + np.cumsum(slots) - slots
            samples = np.zeros(len(seam) + slots.sum(), np.complex64)
            samples[: len(seam)] = seam
            for start, burst in zip(starts - lead_samples, received, strict=True):
                samples[start : start + len(burst)] += burst
            if first_burst + block_bursts < burst_count:
                samples, seam = np.split(samples, [-len(seam)])

            for start in range(0, len(samples), _BATCH_SAMPLES):
                piece = samples[start : start + _BATCH_SAMPLES]
                piece += conditions.noise(piece.shape, rng, self._scale)
            quiet_samples = min(self._gap_samples, margin_samples)
            squelched = conditions.receiver.hear(samples, starts, quiet_samples, rng, self._scale)
            truth = self._truth(bursts, arrivals, first_sample + starts, progress, squelched)
            first_sample += len(samples)
            yield samples, truth

    def _bursts(self, order: list[tuple[int, int]], rng: np.random.Generator) -> list[_Burst]:
        traffic, fleet = self.traffic, self.campaign.fleet
        shortest, longest = traffic.length_range_bytes
        count = len(order)
        kinds = np.arange(max(-(-count // _BURSTS_PER_LENGTH), len(traffic.rates)))
        rates = np.take(traffic.rates, kinds + rng.integers(len(traffic.rates)), mode="wrap")
        lengths = rng.integers(shortest, longest + 1, len(kinds))
        kind = rng.permutation(count) % len(kinds)
        forged = rng.integers(1 << 40, size=count) | _FORGED_ADDRESS_BITS

        def burst(turn: tuple[int, int], rate: str, length: int, pick: float, bits: int) -> _Burst:
            index, number = turn
            _, claimed_device, _, role = self.campaign.senders[index]
            if role.random_addresses:
                address = format_address(bits)
            else:
                address = fleet.address(claimed_device, number % fleet.addresses_per_radio)
            frame_type = self._frame_types[index][int(pick * len(self._frame_types[index]))]
            first = number * traffic.subframes
            if frame_type == "data":
                numbers = range(first, first + traffic.mpdus_in_burst(rate, frame_type))
                mpdus = [mac.data_frame(address, length, rng, n) for n in numbers]
            else:
                ssid = fleet.ssid(claimed_device if role.ssid_of is None else role.ssid_of)
                mpdus = [mac.management_frame(frame_type, address, ssid, first)]
            return _Burst(index, address, rate, frame_type, mpdus)

        drawn = rates[kind], lengths[kind], rng.random(count), forged
        return list(map(burst, order, *(values.tolist() for values in drawn)))

    def _carried(
        self, bursts: list[_Burst], links: Links, progress: NDArray, rng: np.random.Generator
    ) -> tuple[list[Samples], NDArray]:
        alike = defaultdict(list)
        for index, burst in enumerate(bursts):
            alike[burst.rate, len(burst.mpdus), len(burst.mpdus[0])].append(index)
        senders = np.array([burst.sender for burst in bursts])
        received: dict[int, Samples] = {}
        arrivals = np.empty(len(bursts), ARRIVAL)
        for (rate, *_), indices in alike.items():
            ideal = self.traffic.bursts(rate, [bursts[index].mpdus for index in indices], rng)
            step = _rounded(_BATCH_SAMPLES / ideal[0].size, _FFT_ROWS)
            for first in range(0, len(indices), step):
                batch = indices[first : first + step]
                rows, arrivals[batch] = links.carry(
                    ideal[first : first + step],
                    senders[batch],
                    progress[batch],
                    rng,
                    may_duplicate=rate_named(rate).may_duplicate,
                    width_mhz=rate_named(rate).width_mhz,
                )
                rows = self._in_band(rows, rate_named(rate).width_mhz)
                received.update(zip(batch, rows, strict=True))
        return [received[index] for index in range(len(bursts))], arrivals

    def _in_band(self, rows: Samples, width_mhz: int) -> Samples:
        """Narrower bursts, at the recording's rate and in their part of its band."""
        if width_mhz == self.traffic.width_mhz:
            return rows
        conditions = self.campaign.fleet.conditions
        offset_hz = (
            conditions.frequency_hz + conditions.centre_offset_hz(width_mhz) - self.centre_hz
        )
        length = rows.shape[1] * self.traffic.width_mhz // width_mhz
        carrier = phasors(offset_hz / self.sample_rate_hz * np.arange(length))
        return scipy.signal.resample(rows, length, axis=1) * carrier

    def _truth(
        self,
        bursts: list[_Burst],
        arrivals: NDArray,
        starts: NDArray,
        progress: NDArray,
        squelched: NDArray,
    ) -> pd.DataFrame:
        duration_s, senders = self.campaign.fleet.conditions.duration_s, self.campaign.senders
        truth = pd.concat([pd.DataFrame(bursts), pd.DataFrame(arrivals)], axis=1).assign(
            sample_index=starts,
            device_number=[senders[burst.sender].device + 1 for burst in bursts],
            time_s=progress * duration_s if duration_s else starts / self.sample_rate_hz,
            length_bytes=[len(burst.mpdus[0]) for burst in bursts],
            squelched=squelched,
        )
        decimals = {"snr_db": 2, "power_db": 2, "cfo_hz": 1, "clock_ppm": 4}
        return truth[list(TRUTH_COLUMNS)].round(decimals)


def _rounded(count: float, step: int) -> int:
    """Down to a multiple of `step` where there is one, and at least 1."""
    return int(count // step * step or max(count, 1))
