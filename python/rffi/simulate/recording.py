"""A campaign as the IQ samples that a receiver would record, made a block at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError
from rffi.parallel import progress_bar
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.sample_formats import FORMAT_OF_SUFFIX, SAMPLE_FORMATS, SampleFormat
from rffi.simulate.campaign import Campaign
from rffi.simulate.link import AVERAGE_LEVEL_DBFS
from rffi.simulate.output import new_files
from rffi.simulate.traffic import Traffic
from rffi.simulate.transmitter import Samples

TRUTH_COLUMNS = ("sample_index", "device_number", "mac_address", "rate", "snr_db")

_BLOCK_SAMPLES = 1 << 21
_NOISE_PIECE_SAMPLES = 1 << 15
_MARGIN_SAMPLES = 200
"""Noise before the first burst and after the last; more than a channel smears a burst."""
_LOUDEST_LEVEL_DBFS = -14.0
"""Leaves room for the level's jitter and for OFDM's peaks."""


def write_recording(
    path: str | Path,
    campaign: Campaign,
    traffic: Traffic | None = None,
    *,
    sample_format: str | None = None,
    truth_path: str | Path | None = None,
) -> int:
    """Write raw samples at 20 MS/s and return their number. The format defaults to the extension.

    `truth_path` gets a CSV row for each burst.
    """
    path = Path(path)
    name = sample_format or FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if name not in SAMPLE_FORMATS:
        raise RffiError(f"{path}: name a format, or end the name in .{', .'.join(SAMPLE_FORMATS)}")
    air = _Air(campaign, traffic or Traffic())
    paths = [path, Path(truth_path)] if truth_path else [path]
    stored_as = SAMPLE_FORMATS[name]
    sample_count = 0
    with ExitStack() as stack:
        stack.enter_context(new_files(paths, air.expected_samples * stored_as.sample_bytes))
        file = stack.enter_context(path.open("r+b"))
        truth_file = stack.enter_context(Path(truth_path).open("r+b")) if truth_path else None
        if truth_file:
            truth_file.write(format_header(TRUTH_COLUMNS))
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("Simulating", total=campaign.frame_count)
        for samples, truth in air.blocks():
            file.write(_stored(samples, stored_as, air.unclipped_gain).data)
            if truth_file:
                truth_file.write(format_rows(truth))
            sample_count += len(samples)
            bar.advance(task, len(truth["sample_index"]))
    return sample_count


class _Air:
    """The devices send in rounds, each once a round and in a new order every time."""

    def __init__(self, campaign: Campaign, traffic: Traffic) -> None:
        self._campaign, self._traffic = campaign, traffic
        self._senders = [campaign.sender(device) for device in campaign.claims]
        self._addresses = np.array(list(map(campaign.fleet.address, campaign.claims.values())))
        self._rng = np.random.default_rng([campaign.fleet.seed, campaign.place, campaign.take])
        gap_samples = round(traffic.gap_us * 1e-6 * SAMPLE_RATE_HZ)
        self._slot_samples = np.array(list(map(traffic.burst_samples, traffic.rates))) + gap_samples

    @property
    def expected_samples(self) -> int:
        return self._campaign.frame_count * int(self._slot_samples.mean())

    @cached_property
    def unclipped_gain(self) -> float:
        """What an operator would turn the gain down to, so that the loudest radio fits an ADC."""
        loudest_dbfs = AVERAGE_LEVEL_DBFS + max(s.link.place.level_db for s in self._senders)
        return min(1.0, 10 ** ((_LOUDEST_LEVEL_DBFS - loudest_dbfs) / 20))

    def blocks(self) -> Iterator[tuple[Samples, dict[str, NDArray]]]:
        """The samples in order, with `TRUTH_COLUMNS` for the bursts that begin in each block."""
        turns = (
            (sender, burst_number)
            for burst_number in range(self._campaign.frames_per_device)
            for sender in self._rng.permutation(len(self._senders)).tolist()
        )
        block_bursts = max(1, _BLOCK_SAMPLES // int(self._slot_samples.max()))
        first_sample, bursts_left = 0, self._campaign.frame_count
        # A burst's echoes reach across the end of its block, so that end waits for the next block.
        seam = self._noise(2 * _MARGIN_SAMPLES)
        while bursts_left:
            senders, burst_numbers = np.array(list(islice(turns, block_bursts))).T
            samples, truth = self._block(seam, senders, burst_numbers)
            bursts_left -= len(senders)
            if bursts_left:
                samples, seam = np.split(samples, [-len(seam)])
            truth["sample_index"] += first_sample
            first_sample += len(samples)
            yield samples, truth

    def _block(
        self, seam: Samples, senders: NDArray, burst_numbers: NDArray
    ) -> tuple[Samples, dict[str, NDArray]]:
        rates = self._rng.integers(len(self._traffic.rates), size=len(senders))
        slots = self._slot_samples[rates]
        starts = _MARGIN_SAMPLES + np.cumsum(slots) - slots
        samples = self._noise(len(seam) + slots.sum())
        samples[: len(seam)] = seam
        snr_db = np.empty(len(senders), np.float32)

        for rate in np.unique(rates):
            for sender in np.unique(senders[rates == rate]):
                own = np.flatnonzero((rates == rate) & (senders == sender))
                link = self._senders[sender].link
                ideal = self._traffic.bursts(
                    self._traffic.rates[rate],
                    self._addresses[senders[own]].tolist(),
                    burst_numbers[own].tolist(),
                    self._rng,
                )
                received, snr_db[own] = link.carry(ideal)
                early_starts = starts[own] - link.place.lead_samples
                for start, burst in zip(early_starts, received, strict=True):
                    samples[start : start + len(burst)] += burst

        device_numbers = np.array([self._senders[sender].device + 1 for sender in senders])
        rate_names = np.take(self._traffic.rates, rates)
        values = starts, device_numbers, self._addresses[senders], rate_names, snr_db.round(2)
        return samples, dict(zip(TRUTH_COLUMNS, values, strict=True))

    def _noise(self, count: int) -> Samples:
        """In pieces that stay in the processor's cache."""
        samples = np.empty(count, np.complex64)
        for start in range(0, count, _NOISE_PIECE_SAMPLES):
            piece = samples[start : start + _NOISE_PIECE_SAMPLES]
            piece[:] = self._campaign.fleet.conditions.noise(piece.shape, self._rng)
        return samples


def _stored(samples: Samples, sample_format: SampleFormat, unclipped_gain: float) -> NDArray:
    dtype = np.dtype(sample_format.dtype)
    parts = samples.view(np.float32)
    if sample_format.is_integer:
        parts = parts * np.float32(unclipped_gain * sample_format.full_scale)
        parts += np.float32(sample_format.zero)
        np.clip(np.rint(parts, out=parts), np.iinfo(dtype).min, np.iinfo(dtype).max, out=parts)
    return parts.astype(dtype, copy=False)
