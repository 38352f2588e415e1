"""Kinds of air to time the receiver on. The helpers are those of the receiver's tests."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rffi.address import format_address

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
import air  # noqa: E402
import bursts  # noqa: E402

__all__ = ["TUNED", "UNTUNED", "Scene", "air"]

Scene = Callable[[np.random.Generator], np.ndarray]
"""Makes about a tenth of a second of samples."""

SAMPLE_COUNT = 2_000_000
SIFS_SAMPLES = 320
SNR_DB = 30
DEVICE_COUNT = 20
REAL_CAPTURES = ROOT.parent / "shared" / "data" / "openofdm"


def repeated(build: Scene, snr_db: float = SNR_DB, gap_samples: int | None = SIFS_SAMPLES) -> Scene:
    """Fresh bursts one after another; without `gap_samples`, for half the airtime."""

    def scene(rng: np.random.Generator) -> np.ndarray:
        length = len(build(rng))
        gap = gap_samples or length
        count = SAMPLE_COUNT // (length + gap)
        sent = [air.shifted(build(rng), rng.normal(0, 20e3)) for _ in range(count)]
        return air.noisy(rng, air.line_up(sent, gap)[0], snr_db)

    return scene


def frames(mode: int | str, length_bytes: int) -> Scene:
    def burst(rng: np.random.Generator) -> np.ndarray:
        address = format_address(0x020000000001 + rng.integers(DEVICE_COUNT))
        return air.modulate(air.mpdu(rng, length_bytes, address), mode, rng)

    return burst


def idle(rng: np.random.Generator) -> np.ndarray:
    return air.noise(rng, SAMPLE_COUNT, SNR_DB)


def with_spurs(scene: Scene) -> Scene:
    def spoilt(rng: np.random.Generator) -> np.ndarray:
        samples = scene(rng)
        return samples + 1.78 + 0.316 * air.tone(len(samples), 8e6)

    return spoilt


def real_captures(_: np.random.Generator) -> np.ndarray:
    return np.concatenate([air.read_cs16(path) for path in sorted(REAL_CAPTURES.glob("*.cs16"))])


TUNED: dict[str, Scene] = {
    "idle": idle,
    "busy": repeated(frames(6, 100), gap_samples=None),
    "full-6": repeated(frames(6, 1500)),
    "full-54": repeated(frames(54, 1500)),
}

UNTUNED: dict[str, Scene] = {
    "DC and a tone alone": with_spurs(idle),
    "1500 B, MCS 7, short guard": repeated(frames("mcs7-short", 1500)),
    "14 B at 54 Mb/s": repeated(frames(54, 14)),
    "28 B at 54 Mb/s, a row each": repeated(frames(54, 28)),
    "500 B at 6 Mb/s, 1 dB SNR": repeated(frames(6, 500), snr_db=1),
    "500 B at 54 Mb/s, 18 dB SNR": repeated(frames(54, 500), snr_db=18),
    "full-54 under DC and a tone": with_spurs(repeated(frames(54, 1500))),
    "14 B under DC and a tone": with_spurs(repeated(frames(54, 14))),
    "headers that falsely claim 4095 B": repeated(
        lambda rng: bursts.with_signal(rng, length_bytes=4095), gap_samples=1
    ),
}
if REAL_CAPTURES.is_dir():
    UNTUNED["real captures, looped"] = real_captures
