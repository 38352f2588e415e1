"""The frames that simulated radios send."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.errors import RffiError
from rffi.simulate import mac
from rffi.simulate.formats import rate_named
from rffi.simulate.tones import Samples

_MOST_SUBFRAMES = 64
_LONGEST_GAP_US = 100_000


@dataclass(frozen=True)
class Traffic:
    """Data frames with random bodies, and management frames."""

    rates: Sequence[str] = ("6",)
    """Each burst takes one at random, from `formats.FORMATS` or as for `Mode.named`."""
    length_bytes: int | tuple[int, int] = 128
    """Of a data frame, with its header and FCS; or the shortest and the longest."""
    gap_us: float = 50.0
    """Silence between bursts."""
    short_gi: bool = False
    subframes: int = 1
    """Data frames in a burst whose format has A-MPDUs."""
    frame_types: Sequence[str] = ("data",)
    """Each burst takes one at random, from `mac.FRAME_TYPES`. Repeat one to make it likelier."""

    def __post_init__(self) -> None:
        rates = [rate_named(name) for name in self.rates or [""]]
        check_frame_types(self.frame_types)
        formats = [rate.format for rate in rates]
        least, most = mac.SHORTEST_DATA_FRAME_BYTES, min(f.longest_mpdu_bytes for f in formats)
        shortest, longest = self.length_range_bytes
        if not least <= shortest <= longest <= most:
            given = shortest if shortest == longest else f"{shortest} to {longest}"
            raise RffiError(f"a data frame has {least} to {most} bytes, not {given}")
        if not 1 <= self.subframes <= _MOST_SUBFRAMES:
            raise RffiError(f"an A-MPDU has 1 to {_MOST_SUBFRAMES} subframes, not {self.subframes}")
        if not 0 <= self.gap_us <= _LONGEST_GAP_US:
            raise RffiError(f"a gap has 0 to {_LONGEST_GAP_US} microseconds, not {self.gap_us:g}")
        if self.short_gi and not any(rate.has_short_gi for rate in rates):
            raise RffiError("short guard intervals need a rate such as mcs0 or vht0")
        if self.subframes > 1 and not any(f.aggregates for f in formats):
            raise RffiError("A-MPDUs need a rate such as mcs0, vht0 or he0")

    @property
    def width_mhz(self) -> int:
        """Of the widest frames. A recording has as many MS/s."""
        return max(rate_named(name).width_mhz for name in self.rates)

    @property
    def length_range_bytes(self) -> tuple[int, int]:
        shortest, longest = np.broadcast_to(self.length_bytes, 2).tolist()
        return shortest, longest

    def mpdus_in_burst(self, rate: str, frame_type: str) -> int:
        return self.subframes if frame_type == "data" and rate_named(rate).format.aggregates else 1

    def burst_samples(self, rate: str, length_bytes: int) -> int:
        """Of data frames of this length, at 20 MS/s."""
        mpdus = [bytes(length_bytes)] * self.mpdus_in_burst(rate, "data")
        try:
            burst = self.bursts(rate, [mpdus], np.random.default_rng(0))
        except ValueError as error:
            raise RffiError(
                f"{len(mpdus)} x {length_bytes} bytes at {rate} exceed "
                "the limit for a burst of 5.484 ms, and of 65,535 bytes in 802.11n"
            ) from error
        return burst.shape[-1] * 20 // rate_named(rate).width_mhz

    def bursts(
        self, rate: str, mpdus: Sequence[Sequence[bytes]], rng: np.random.Generator
    ) -> Samples:
        """An ideal burst for each list of MPDUs, as rows. The lists differ only in content."""
        return rate_named(rate).modulate(mpdus, rng.integers(1, 128, len(mpdus)), self.short_gi)


def check_frame_types(frame_types: Sequence[str]) -> None:
    for name in frame_types or [""]:
        if name not in mac.FRAME_TYPES:
            known = ", ".join(mac.FRAME_TYPES)
            raise RffiError(f"there is no frame type {name!r}; choose from {known}")


FIELD_TRAFFIC = Traffic(["6", "9", "12", "18", "24"], (100, 500))
"""What the published accuracies are measured on."""
