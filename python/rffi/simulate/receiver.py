"""What a receiver's own hardware adds to everything that it hears."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate.signals import lowpass_noise, phasors
from rffi.simulate.tones import Samples

AVERAGE_LEVEL_DBFS = -17.0
DAY_S = 86_400

_AVERAGE_RMS = 10 ** (AVERAGE_LEVEL_DBFS / 20)
_NEVER_REACHED_DB = 200
_WARMING_DECAYS = 3
_PHASE_NOISE_CORNER_HZ = 80e3
_SQUELCH_OPENS_SAMPLES = (40, 100)
_AGC_STEPS_SAMPLES = (48, 128)


@dataclass(frozen=True)
class Receiver:
    """The defaults are those of a perfect one."""

    name: str = "receiver0"
    crystal_ppm: float = 0.0
    """It lowers every radio's CFO and sampling clock alike."""
    warming_ppm: float = 0.0
    """What the crystal gains from a capture's start to its end, fast at first."""
    daily_swing_ppm: float = 0.0
    """Amplitude of the crystal's answer to the temperature of day and night."""
    tuning_error_hz: float = 0.0
    """It lowers the CFO alone."""
    phase_noise_deg: float = 0.0
    """RMS, of its own oscillator."""
    iq_image: complex = 0j
    """r in z + r conj(z)."""
    dc: complex = 0j
    """As a fraction of the RMS of a radio at the average level."""
    agc_step_db: float = 0.0
    """By which the gain falls inside each frame's short training field."""
    squelch_share: float = 0.0
    """Of the frames, which lose their first 40 to 100 samples."""
    headroom_db: float = np.inf
    """I and Q clip this far above their RMS for a radio at the average level."""

    def __post_init__(self) -> None:
        if not 0 <= self.squelch_share <= 1:
            raise RffiError(f"a squelch cuts a share of 0 to 1, not {self.squelch_share:g}")
        if not abs(self.agc_step_db) <= 100:
            raise RffiError(f"an AGC steps by up to 100 dB, not {self.agc_step_db:g}")
        if not abs(self.warming_ppm) <= 100:
            raise RffiError(f"a crystal warms by up to 100 ppm, not {self.warming_ppm:g}")

    @classmethod
    def numbered(cls, number: int) -> "Receiver":
        """0 is `N210`. Any other is 2.5 ppm off, with as large an image of its own, and DC."""
        if number == 0:
            return N210
        turns = np.exp(2j * np.pi * np.random.default_rng(number).uniform(0.25, 0.75, 2))
        return cls(
            f"receiver{number}",
            crystal_ppm=2.5 if number % 2 else -2.5,
            daily_swing_ppm=N210.daily_swing_ppm,
            iq_image=N210.iq_image * turns[0],
            dc=0.1 * turns[1],
        )

    def crystal_ppm_at(self, progress: NDArray, duration_s: float) -> NDArray[np.float64]:
        """At fractions of a capture that stands for this long."""
        warmth = np.expm1(-_WARMING_DECAYS * progress) / np.expm1(-_WARMING_DECAYS)
        daylight = np.sin(2 * np.pi * progress * duration_s / DAY_S)
        return self.crystal_ppm + self.warming_ppm * warmth + self.daily_swing_ppm * daylight

    def hear(
        self,
        samples: Samples,
        starts: NDArray,
        quiet_samples: int,
        rng: np.random.Generator,
        scale: int = 1,
    ) -> NDArray[np.bool_]:
        """Spoil noisy samples in place, and return which frames the squelch cut.

        Frames begin at `starts`, each after at least `quiet_samples` of idle air. The rate is
        `scale` times 20 MS/s.
        """

        def openings(starts: NDArray, lengths: tuple[int, int]) -> map:
            ends = starts + scale * rng.integers(*lengths, len(starts))
            return map(slice, starts - quiet_samples, ends)

        if self.phase_noise_deg:
            corner = _PHASE_NOISE_CORNER_HZ / (scale * SAMPLE_RATE_HZ)
            noise = lowpass_noise(1, len(samples), corner, rng)
            samples *= phasors(self.phase_noise_deg / 360 * noise[0])
        if self.agc_step_db:
            for opening in openings(starts, _AGC_STEPS_SAMPLES):
                samples[opening] *= 10 ** (self.agc_step_db / 20)
        samples += np.complex64(self.iq_image) * samples.conj()
        samples += np.complex64(self.dc * _AVERAGE_RMS)
        if self.headroom_db < _NEVER_REACHED_DB:
            rail = _AVERAGE_RMS / np.sqrt(2) * 10 ** (self.headroom_db / 20)
            np.clip(samples.view(np.float32), -rail, rail, out=samples.view(np.float32))
        is_cut = rng.random(len(starts)) < self.squelch_share
        for opening in openings(starts[is_cut], _SQUELCH_OPENS_SAMPLES):
            samples[opening] = 0
        return is_cut


N210 = Receiver(iq_image=0.0016 - 0.0156j, daily_swing_ppm=0.5)
"""Its image is that of the USRP N210 in the OpenOFDM recordings. Its swing is assumed."""
