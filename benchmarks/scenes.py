"""Kinds of air to time the receiver on. The helpers are those of the receiver's tests."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rffi.address import format_address
from rffi.simulate import FIELD_TRAFFIC, Air, Campaign, Fleet, Traffic

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
import air  # noqa: E402
import bursts  # noqa: E402

__all__ = ["TUNED", "UNTUNED", "WIDE", "Scene", "air"]

Scene = Callable[[np.random.Generator], np.ndarray]
"""Makes about two million samples."""

SAMPLE_COUNT = 2_000_000
SIFS_SAMPLES = 320
SNR_DB = 30
REAL_CAPTURES = ROOT.parent / "shared" / "data" / "openofdm"


def repeated(build: Scene, snr_db: float = SNR_DB, gap_samples: int | None = SIFS_SAMPLES) -> Scene:
    """Fresh bursts one after another; without `gap_samples`, for half the airtime."""

    def scene(rng: np.random.Generator) -> np.ndarray:
        sent, total = [], 0
        while total < SAMPLE_COUNT:
            sent.append(air.shifted(build(rng), rng.normal(0, 20e3)))
            total += len(sent[-1]) + (gap_samples or len(sent[0]))
        return air.noisy(rng, air.line_up(sent, gap_samples or len(sent[0]))[0], snr_db)

    return scene


def frames(rate: str, length_bytes: int, addresses: int = 20, short_gi: bool = False) -> Scene:
    """`rate` is named as in `rffi_simulate`."""
    traffic = Traffic([rate], short_gi=short_gi)

    def burst(rng: np.random.Generator) -> np.ndarray:
        address = format_address(0x020000000001 + rng.integers(addresses))
        return traffic.bursts(rate, [[air.mpdu(rng, length_bytes, address)]], rng)[0]

    return burst


def wide(rate: str, snr_db: float, subframes: int) -> Scene:
    """Saturated air at 80 MS/s, with A-MPDUs of 1500-byte frames."""

    def burst(rng: np.random.Generator) -> np.ndarray:
        address = format_address(0x020000000001 + rng.integers(20))
        mpdus = [air.mpdu(rng, 1500, address) for _ in range(subframes)]
        return Traffic([rate]).bursts(rate, [mpdus], rng)[0]

    return repeated(burst, snr_db, 4 * SIFS_SAMPLES)


def mixed(rng: np.random.Generator) -> np.ndarray:
    rate = rng.choice(["6", "11", "12", "24", "54", "mcs3", "mcs7", "vht5"])
    return frames(rate, int(np.exp(rng.uniform(np.log(14), np.log(1500)))))(rng)


def field(_: np.random.Generator) -> np.ndarray:
    return Air(Campaign(Fleet(123), 3), FIELD_TRAFFIC).whole()[0]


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
    "busy": repeated(frames("6", 100), gap_samples=None),
    "full-6": repeated(frames("6", 1500)),
    "full-54": repeated(frames("54", 1500)),
    "flood": repeated(frames("54", 28)),
    **{f"802.11b at {rate} Mb/s": repeated(frames(rate, 1500)) for rate in ("1", "2", "5.5", "11")},
    "802.11ac at MCS 8": repeated(frames("vht8", 1500)),
    "802.11n with LDPC at MCS 7": repeated(frames("mcs7-ldpc", 1500)),
    "802.11n with STBC at MCS 7": repeated(
        lambda rng: air.modulate(air.mpdu(rng, 1500), "mcs7-stbc", rng)
    ),
    "802.11ax extended range at MCS 0": repeated(frames("er0", 1500)),
    "802.11ax at MCS 7": repeated(frames("he7", 1500)),
    "802.11ax at MCS 11, 40 dB": repeated(frames("he11", 1500), snr_db=40),
    "802.11be at MCS 13, 46 dB": repeated(frames("eht13", 1500), snr_db=46),
}

WIDE: dict[str, Scene] = {
    "80 MHz, 802.11ac at MCS 9, 35 dB": wide("vht9-80mhz-ldpc", 35, subframes=16),
    "80 MHz, 802.11ax at MCS 11, 40 dB": wide("he11-80mhz", 40, subframes=16),
    "80 MHz, 802.11ax at MCS 7, single frames": wide("he7-80mhz", 30, subframes=1),
}

UNTUNED: dict[str, Scene] = {
    "DC and a tone alone": with_spurs(idle),
    "1500 B, MCS 7, short guard": repeated(frames("mcs7", 1500, short_gi=True)),
    "14 B at 54 Mb/s": repeated(frames("54", 14)),
    "flood from 1,000 addresses": repeated(frames("54", 28, addresses=1000)),
    "28 B at 11 Mb/s": repeated(frames("11", 28)),
    "mixed rates and lengths": repeated(mixed),
    "the simulator's fleet": field,
    "500 B at 6 Mb/s, 1 dB SNR": repeated(frames("6", 500), snr_db=1),
    "500 B at 54 Mb/s, 18 dB SNR": repeated(frames("54", 500), snr_db=18),
    "full-54 under DC and a tone": with_spurs(repeated(frames("54", 1500))),
    "14 B under DC and a tone": with_spurs(repeated(frames("54", 14))),
    "headers that falsely claim 4095 B": repeated(
        lambda rng: bursts.with_signal(rng, length_bytes=4095), gap_samples=1
    ),
}
if REAL_CAPTURES.is_dir():
    UNTUNED["real captures, looped"] = real_captures
