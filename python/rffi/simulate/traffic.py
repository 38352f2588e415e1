"""The frames that simulated radios send."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.errors import RffiError
from rffi.simulate import mac
from rffi.simulate.formats import FORMAT_OF_RATE, Batch
from rffi.simulate.transmitter import Samples

_MOST_SUBFRAMES = 64
_LONGEST_GAP_US = 100_000


@dataclass(frozen=True)
class Traffic:
    """Data frames with random bodies, and management frames."""

    rates: Sequence[str] = ("6",)
    """Each burst takes one at random, from those of `formats.FORMATS`."""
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
        _check_names("rate", self.rates, list(FORMAT_OF_RATE))
        check_frame_types(self.frame_types)
        formats = [FORMAT_OF_RATE[rate] for rate in self.rates]
        least, most = mac.SHORTEST_DATA_FRAME_BYTES, min(f.longest_mpdu_bytes for f in formats)
        shortest, longest = self.length_range_bytes
        if not least <= shortest <= longest <= most:
            given = shortest if shortest == longest else f"{shortest} to {longest}"
            raise RffiError(f"a data frame has {least} to {most} bytes, not {given}")
        if not 1 <= self.subframes <= _MOST_SUBFRAMES:
            raise RffiError(f"an A-MPDU has 1 to {_MOST_SUBFRAMES} subframes, not {self.subframes}")
        if not 0 <= self.gap_us <= _LONGEST_GAP_US:
            raise RffiError(f"a gap has 0 to {_LONGEST_GAP_US} microseconds, not {self.gap_us:g}")
        if (self.short_gi or self.subframes > 1) and not any(f.aggregates for f in formats):
            raise RffiError("the short guard interval and A-MPDUs need a rate such as mcs0 or vht0")

    @property
    def length_range_bytes(self) -> tuple[int, int]:
        shortest, longest = np.broadcast_to(self.length_bytes, 2).tolist()
        return shortest, longest

    def mpdus_in_burst(self, rate: str, frame_type: str) -> int:
        return self.subframes if frame_type == "data" and FORMAT_OF_RATE[rate].aggregates else 1

    def burst_samples(self, rate: str, length_bytes: int) -> int:
        """Of data frames of this length."""
        mpdus = [bytes(length_bytes)] * self.mpdus_in_burst(rate, "data")
        try:
            return self.bursts(rate, [mpdus], np.random.default_rng(0)).shape[1]
        except ValueError as error:
            raise RffiError(
                f"{len(mpdus)} x {length_bytes} bytes at {rate} exceed "
                "the limit for a burst of 65,535 bytes and 5.484 ms"
            ) from error

    def bursts(
        self, rate: str, mpdus: Sequence[Sequence[bytes]], rng: np.random.Generator
    ) -> Samples:
        """An ideal burst for each list of MPDUs, as rows. The lists differ only in content."""
        entry = FORMAT_OF_RATE[rate]
        psdus = np.frombuffer(b"".join(map(entry.psdu, mpdus)), np.uint8).reshape(len(mpdus), -1)
        seeds = rng.integers(1, 128, len(psdus))
        aggregated = len(mpdus[0]) > 1
        return entry.modulate(Batch(psdus, entry.rates[rate], seeds, self.short_gi, aggregated))


def check_frame_types(frame_types: Sequence[str]) -> None:
    _check_names("frame type", frame_types, mac.FRAME_TYPES)


def _check_names(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names or [""]:
        if name not in known:
            raise RffiError(f"there is no {kind} {name!r}; choose from {', '.join(known)}")


FIELD_TRAFFIC = Traffic(["6", "9", "12", "18", "24"], (100, 500))
"""What the published accuracies are measured on."""
