"""How a capture is made, and what varies while it lasts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.channels import channel_frequency_hz, wide_centre_hz
from rffi.errors import RffiError
from rffi.simulate.radio import REFERENCE_CHANNEL
from rffi.simulate.receiver import AVERAGE_LEVEL_DBFS, DAY_S, N210, Receiver
from rffi.simulate.signals import complex_normal
from rffi.simulate.tones import Samples

_LONGEST_ECHO_NS = 5000
_STRONGEST_DB = 20


@dataclass(frozen=True)
class Conditions:
    """Each jitter is a standard deviation between frames. Hertz are those of channel 6."""

    snr_db: float = 27.0
    """At the fleet's average level. The noise floor is the receiver's, the same for all radios."""
    level_jitter_db: float = 2.0
    cfo_jitter_hz: float = 25.0
    cfo_drift_hz: float = 60.0
    """RMS of the slow wander of each crystal over one capture, however short."""
    transient_jitter: float = 0.045
    """Of the transient's size, as a fraction."""
    path_jitter: float = 0.07
    """Of each path's complex gain, as a fraction."""
    path_drift: float = 0.2
    """RMS of the slow wander of the same over one capture."""
    timing_reach_samples: float = 0.5
    """A frame arrives up to this far either side of a sampling instant."""
    phase_noise_deg: float = 1.0
    power_jitter_db: float = 0.1
    daily_drift_hz: float = 490.0
    """RMS of each crystal's further wander over a capture of a day: 0.2 ppm."""

    channel: int = REFERENCE_CHANNEL
    receiver: Receiver = N210
    day: int | None = None
    """Each number moves every crystal and trim. By default each place has a day of its own."""
    duration_s: float = 0.0
    """The time that a capture stands for, with its frames spread evenly and no idle air made."""
    powers_db: Sequence[float] = (0.0,)
    """Each frame takes one of these transmit powers, which level and compression follow."""
    duplicate_share: float = 0.0
    """Of the legacy frames, which are one half of a 40 MHz duplicate."""
    echo: tuple[float, float] | None = None
    """One more path for every radio, as (delay in ns, level in dB)."""

    def __post_init__(self) -> None:
        channel_frequency_hz(self.channel)
        if not 0 <= self.duplicate_share <= 1:
            raise RffiError(f"duplicates have a share of 0 to 1, not {self.duplicate_share:g}")
        if not 0 <= self.duration_s <= 366 * DAY_S:
            raise RffiError(f"a capture stands for up to a year, not {self.duration_s:g} s")
        if self.echo and not self.echo[1] <= _STRONGEST_DB:
            raise RffiError(f"an echo has up to {_STRONGEST_DB} dB, not {self.echo[1]:g}")
        if not max(self.powers_db) <= _STRONGEST_DB:
            raise RffiError(f"a power is up to {_STRONGEST_DB} dB, not {max(self.powers_db):g}")
        if self.echo and not 0 <= self.echo[0] <= _LONGEST_ECHO_NS:
            raise RffiError(f"an echo comes within {_LONGEST_ECHO_NS} ns, not {self.echo[0]:g}")

    @classmethod
    def steady(cls, snr_db: float = np.inf) -> "Conditions":
        """Frames that differ only in their carrier phase and noise, in a perfect receiver."""
        return cls(
            snr_db,
            level_jitter_db=0,
            cfo_jitter_hz=0,
            cfo_drift_hz=0,
            transient_jitter=0,
            path_jitter=0,
            path_drift=0,
            timing_reach_samples=0,
            phase_noise_deg=0,
            power_jitter_db=0,
            daily_drift_hz=0,
            receiver=Receiver(),
        )

    @property
    def frequency_hz(self) -> float:
        return channel_frequency_hz(self.channel)

    def centre_offset_hz(self, width_mhz: int) -> float:
        """From the channel to the centre of a frame this wide."""
        return wide_centre_hz(self.channel, width_mhz) - self.frequency_hz

    @property
    def whole_drift_hz(self) -> float:
        """A random walk, which grows with the root of time."""
        return np.hypot(self.cfo_drift_hz, self.daily_drift_hz * np.sqrt(self.duration_s / DAY_S))

    @property
    def noise_dbfs(self) -> float:
        return AVERAGE_LEVEL_DBFS - self.snr_db

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator, scale: int = 1) -> Samples:
        """In `scale` times 20 MHz, each of which has `noise_dbfs`."""
        return complex_normal(shape, 10 ** (self.noise_dbfs / 20) * scale**0.5, rng)
