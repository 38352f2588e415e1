"""What one radio's hardware does to an ideal frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_START
from rffi.simulate.transmitter import Samples

LATE_WINDOW_START = WINDOW_START + 1
"""Where the published SMoRFFI window begins. The transient was measured from there."""

_RINGING_RAD_PER_SAMPLE = 0.025
_DROOP_DECAY_SAMPLES = 100
_SETTLED_AFTER_DECAYS = 20


@dataclass(frozen=True)
class Radio:
    """A transmitter's flaws. The defaults are those of a perfect one."""

    cfo_hz: float = 0.0
    """Carrier frequency offset once the synthesiser has settled."""
    transient_hz: float = 0.0
    """A in the turn-on transient A exp(-n / decay) sin(0.025 (crossing - n))."""
    transient_crossing_samples: float = 92.0
    transient_decay_samples: float = 46.0
    iq_image: complex = 0j
    """a in x + a conj(x) + b, the modulator's output for x of unit power."""
    carrier_leak: complex = 0j
    """b in the same."""
    compression: complex = 0j
    """c in u + c u |u|^2, the amplifier's output."""
    droop_db: float = 0.0
    """How much more gain the amplifier has at turn-on than once it is warm."""

    def emit(
        self,
        frames: Samples,
        *,
        cfo_error_hz: ArrayLike = 0.0,
        transient_scale: ArrayLike = 1.0,
    ) -> Samples:
        """The frames as they leave the antenna. Each option is a scalar or has a value a frame."""
        sample = np.arange(frames.shape[-1])
        mixed = frames + np.complex64(self.iq_image) * frames.conj()
        mixed += np.complex64(self.carrier_leak)
        gain = 1 + np.complex64(self.compression) * (mixed.real**2 + mixed.imag**2)
        warming = 10 ** (self.droop_db / 20 * np.exp(-sample / _DROOP_DECAY_SAMPLES))
        amplified = mixed * gain * warming.astype(np.float32)

        cycles = np.multiply.outer(
            (self.cfo_hz + np.asarray(cfo_error_hz)) / SAMPLE_RATE_HZ, sample
        )
        cycles = cycles + np.multiply.outer(transient_scale, self._transient_cycles(len(sample)))
        return amplified * phasors(cycles)

    def _transient_cycles(self, count: int) -> NDArray[np.float64]:
        """The phase that the transient has added by each sample of a frame."""
        settled = min(count, int(_SETTLED_AFTER_DECAYS * self.transient_decay_samples))
        n = np.arange(settled) - LATE_WINDOW_START - 0.5
        ringing = np.sin(_RINGING_RAD_PER_SAMPLE * (self.transient_crossing_samples - n))
        offset_hz = np.zeros(count)
        offset_hz[:settled] = (
            self.transient_hz * np.exp(-n / self.transient_decay_samples) * ringing
        )
        return np.cumsum(offset_hz) / SAMPLE_RATE_HZ


def phasors(cycles: NDArray[np.floating]) -> Samples:
    """exp(2 pi j cycles), by way of NumPy's SIMD sine and cosine, which need float32."""
    angle = (cycles - np.rint(cycles)).astype(np.float32) * np.float32(2 * np.pi)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result
