"""Radios heard from their places for the length of a capture."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.preamble import FIELD_SAMPLES, SAMPLE_RATE_HZ, WINDOW_SAMPLES, WINDOW_START
from rffi.simulate.conditions import Conditions
from rffi.simulate.emission import LATE_WINDOW_START, emit
from rffi.simulate.headers import signal_bits
from rffi.simulate.modes import RATE_FIELDS
from rffi.simulate.place import Place, propagate
from rffi.simulate.radio import HZ_PER_PPM, Radio
from rffi.simulate.receiver import AVERAGE_LEVEL_DBFS
from rffi.simulate.signals import WANDER_HARMONICS, complex_normal, phasors, wander
from rffi.simulate.tones import Samples
from rffi.simulate.transmitter import legacy_opening

PREAMBLE_RATE_MBPS = 6
"""The rate of the frames that `Link.preambles` cuts its windows from."""

ARRIVAL = np.dtype(
    [
        ("snr_db", np.float32),
        ("cfo_hz", np.float64),
        ("clock_ppm", np.float64),
        ("power_db", np.float32),
        ("duplicate", np.bool_),
    ]
)
"""The truth about one frame, with its CFO and sampling clock as the receiver sees them."""

# The start of SIGNAL reaches into the window. With this length, it disturbs a late window's last
# sample about as much as in the real rows.
_OPENING = legacy_opening(signal_bits(RATE_FIELDS[PREAMBLE_RATE_MBPS], 128))
_BATCH_FRAMES = 256
_HALF_DB = 10 * np.log10(0.5)


class Link:
    """The `frame_count` frames of one radio in one capture, handed out in order.

    A radio that replays sends what it hears over the link `replayed`, in place of ideal frames.
    """

    def __init__(
        self,
        radio: Radio,
        place: Place,
        conditions: Conditions,
        frame_count: int,
        rng: np.random.Generator,
        replayed: "Link | None" = None,
    ) -> None:
        self.radio, self.place, self.conditions = radio, place, conditions
        self.replayed = replayed
        self._frame_count, self._frames_sent, self._rng = frame_count, 0, rng
        self.crystal_drift_hz = rng.normal(0, conditions.whole_drift_hz, len(WANDER_HARMONICS))
        drift_shape = len(radio.chains), len(place.path_gains), len(WANDER_HARMONICS)
        self.path_drift = complex_normal(drift_shape, conditions.path_drift, rng)

    def carry(self, frames: Samples) -> tuple[Samples, NDArray[np.float32]]:
        """The next ideal frames as they reach the receiver's antenna, and their SNR in dB.

        Each row grows by `place.lead_samples` at both ends.
        """
        progress = (self._frames_sent + np.arange(len(frames))) / self._frame_count
        self._frames_sent += len(frames)
        senders = np.zeros(len(frames), int)
        received, arrivals = Links([self]).carry(frames, senders, progress, self._rng)
        return received, arrivals["snr_db"]

    def hear(self, frames: Samples) -> tuple[Samples, NDArray[np.float32]]:
        """`carry`, and then the receiver's noise and flaws."""
        received, snr_db = self.carry(frames)
        samples = received + self.conditions.noise(received.shape, self._rng)
        lead = self.place.lead_samples
        starts = lead + samples.shape[1] * np.arange(len(samples))
        self.conditions.receiver.hear(samples.reshape(-1), starts, lead, self._rng)
        return samples, snr_db

    def preamble_batches(
        self, *, late_window: bool = False
    ) -> Iterator[tuple[Samples, NDArray[np.float32]]]:
        """The capture's preambles (n, 288) and their SNR in dB, a few hundred at a time."""
        start = self.place.lead_samples + (LATE_WINDOW_START if late_window else WINDOW_START)
        while count := min(_BATCH_FRAMES, self._frame_count - self._frames_sent):
            samples, snr_db = self.hear(np.broadcast_to(_OPENING, (count, len(_OPENING))))
            yield samples[:, start : start + WINDOW_SAMPLES], snr_db

    def preambles(self, *, late_window: bool = False) -> Samples:
        """The capture's preambles, (frame_count, 288)."""
        return np.concatenate([rows for rows, _ in self.preamble_batches(late_window=late_window)])


class Links:
    """Links under the same conditions, as arrays, so that one batch can hold frames of them all."""

    def __init__(self, links: Sequence[Link]) -> None:
        self.lead_samples = max(link.place.lead_samples for link in links)
        self._conditions = links[0].conditions
        self._crystal_hz = np.array([k.radio.cfo_hz + k.place.cfo_shift_hz for k in links])
        self._carrier_shift_hz = np.array([link.radio.carrier_shift_hz for link in links])
        self._replayed = {i: Links([k.replayed]) for i, k in enumerate(links) if k.replayed}
        self._crystal_drift_hz = np.array([link.crystal_drift_hz for link in links])
        self._unsteadiness = np.array([link.radio.unsteadiness for link in links])
        self._level_db = np.array([link.place.level_db for link in links])
        self._chain_counts = np.array([len(link.radio.chains) for link in links])

        # The rest has a row for each chain.
        self._emitters = np.concatenate([link.radio.emitters() for link in links])
        self._first_chains = np.cumsum(self._chain_counts) - self._chain_counts
        self._path_drift = np.concatenate([link.path_drift for link in links])
        self._delays = np.repeat([k.place.delays_from_peak for k in links], self._chain_counts, 0)
        self._gains = np.array(
            [
                link.place.unit_power_gains(chain) / np.sqrt(count)
                for link, count in zip(links, self._chain_counts, strict=True)
                for chain in range(count)
            ]
        )

    def carry(
        self,
        frames: Samples,
        senders: NDArray[np.intp],
        progress: NDArray[np.float64],
        rng: np.random.Generator,
        *,
        may_duplicate: bool = True,
        width_mhz: int = 20,
    ) -> tuple[Samples, NDArray]:
        """Ideal frames at the antenna, longer by `lead_samples` at both ends, and each `ARRIVAL`.

        Each has the index of its link, and the fraction of the capture that has passed. Wider
        frames stay about their own centre, with more samples and as many more in the lead.
        """
        count, conditions, scale = len(frames), self._conditions, width_mhz // 20
        frames = frames.reshape(count, -1, frames.shape[-1])
        stream_count, lead_samples = frames.shape[1], scale * self.lead_samples
        is_original = ~np.isin(senders, list(self._replayed))
        if np.any(self._chain_counts[senders[is_original]] < stream_count):
            raise RffiError(
                "STBC needs radios with two chains or more, such as the make two-chains"
            )
        centre_offset_hz = conditions.centre_offset_hz(width_mhz)
        cosines, unsteadiness = wander(progress), self._unsteadiness[senders]
        arrivals = np.empty(count, ARRIVAL)
        settled_hz = self._crystal_hz[senders] + (cosines * self._crystal_drift_hz[senders]).sum(1)
        arrivals["clock_ppm"] = rng.normal(settled_hz, conditions.cfo_jitter_hz * unsteadiness)
        arrivals["clock_ppm"] /= HZ_PER_PPM
        arrivals["clock_ppm"] -= conditions.receiver.crystal_ppm_at(progress, conditions.duration_s)
        carrier_ppm = arrivals["clock_ppm"] + self._carrier_shift_hz[senders] / HZ_PER_PPM
        arrivals["cfo_hz"] = carrier_ppm * 1e-6 * (conditions.frequency_hz + centre_offset_hz)
        arrivals["cfo_hz"] -= conditions.receiver.tuning_error_hz
        powers_db = rng.choice(conditions.powers_db, count)
        arrivals["power_db"] = rng.normal(powers_db, conditions.power_jitter_db)
        arrivals["duplicate"] = rng.random(count) < conditions.duplicate_share * may_duplicate
        transient_scale = rng.normal(1, conditions.transient_jitter * unsteadiness)
        level_db = rng.normal(self._level_db[senders], conditions.level_jitter_db)
        level_db += AVERAGE_LEVEL_DBFS + arrivals["power_db"] + _HALF_DB * arrivals["duplicate"]
        gain = 10 ** (level_db / 20) * phasors(rng.random(count))
        timing = conditions.timing_reach_samples * rng.uniform(-1, 1, count)

        chain_counts = self._chain_counts[senders]
        frame = np.repeat(np.arange(count), chain_counts)
        first_rows = np.cumsum(chain_counts) - chain_counts
        chains = (self._first_chains[senders] - first_rows)[frame] + np.arange(len(frame))
        emitters = self._emitters[chains]
        emitters["shift_samples"][emitters["chain"] < stream_count] = 0  # STBC brings its own.
        for name in ("cfo_hz", "power_db", "duplicate"):
            emitters[name] = arrivals[name][frame]
        emitters["transient_hz"] *= transient_scale[frame]
        emitters["phase_noise_deg"] = conditions.phase_noise_deg * unsteadiness[frame]
        fading = complex_normal(self._gains[chains].shape, conditions.path_jitter, rng)
        fading += np.einsum("nph,nh->np", self._path_drift[chains], cosines[frame])
        clock_ppm = arrivals["clock_ppm"][frame]
        for sender, source in self._replayed.items():
            if (rows := senders == sender).any():
                frames = frames.copy()
                frames[rows], recorded = source.record(frames[rows], progress[rows], rng, width_mhz)
                for name in ("cfo_hz", "clock_ppm"):
                    arrivals[name][rows] += recorded[name]
        detuning = np.exp(-2j * np.pi * centre_offset_hz / SAMPLE_RATE_HZ * self._delays[chains])
        received = propagate(
            emit(frames[frame, emitters["chain"] % stream_count], emitters, rng, scale),
            self._gains[chains] * detuning * gain[frame, None] * (1 + fading),
            scale * (self._delays[chains] + timing[frame, None]),
            clock_ppm,
            lead_samples,
        )
        if len(frame) > count:
            received = np.stack([rows.sum(axis=0) for rows in np.split(received, first_rows[1:])])

        opening = received[:, lead_samples:][:, : 2 * scale * FIELD_SAMPLES]
        power_dbfs = 10 * np.log10(np.mean(np.abs(opening) ** 2, axis=1, dtype=float))
        arrivals["snr_db"] = power_dbfs - conditions.noise_dbfs - 10 * np.log10(scale)
        return received, arrivals

    def record(
        self, frames: Samples, progress: NDArray, rng: np.random.Generator, width_mhz: int
    ) -> tuple[Samples, NDArray]:
        """The first link's frames with their noise, at unit power and as long as they were.

        Each comes back as one stream.
        """
        senders, scale = np.zeros(len(frames), int), width_mhz // 20
        received, arrivals = self.carry(frames, senders, progress, rng, width_mhz=width_mhz)
        recorded = received[:, scale * self.lead_samples : -scale * self.lead_samples]
        recorded += self._conditions.noise(recorded.shape, rng, scale)
        return (recorded / recorded.std(axis=1, keepdims=True))[:, None], arrivals
