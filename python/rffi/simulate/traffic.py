"""The frames that simulated radios send."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rffi.errors import RffiError
from rffi.simulate import mac
from rffi.simulate.modes import HT_SCHEMES, LEGACY_SCHEMES
from rffi.simulate.transmitter import Samples, ht_frame, legacy_frame

_LEGACY_RATES = {str(rate_mbps): rate_mbps for rate_mbps in LEGACY_SCHEMES}
_HT_RATES = {f"mcs{mcs}": mcs for mcs in range(len(HT_SCHEMES))}
_LONGEST_MPDU_BYTES = 4095
_MOST_SUBFRAMES = 64
_LONGEST_GAP_US = 100_000


@dataclass(frozen=True)
class Traffic:
    """Data frames with random bodies."""

    rates: Sequence[str] = ("6",)
    """Each burst takes one at random: "6" to "54" (Mb/s, legacy) or "mcs0" to "mcs7" (HT)."""
    length_bytes: int = 128
    """Of an MPDU, with its header and FCS."""
    gap_us: float = 50.0
    """Silence between bursts."""
    short_gi: bool = False
    subframes: int = 1
    """MPDUs in an HT burst; more than one make an A-MPDU."""

    def __post_init__(self) -> None:
        for rate in self.rates:
            if rate not in _LEGACY_RATES | _HT_RATES:
                choices = ", ".join(_LEGACY_RATES | _HT_RATES)
                raise RffiError(f"there is no rate {rate!r}; choose from {choices}")
        if not mac.SHORTEST_DATA_FRAME_BYTES <= self.length_bytes <= _LONGEST_MPDU_BYTES:
            limits = f"{mac.SHORTEST_DATA_FRAME_BYTES} to {_LONGEST_MPDU_BYTES}"
            raise RffiError(f"a data frame has {limits} bytes, not {self.length_bytes}")
        if not 1 <= self.subframes <= _MOST_SUBFRAMES:
            raise RffiError(f"an A-MPDU has 1 to {_MOST_SUBFRAMES} subframes, not {self.subframes}")
        if not 0 <= self.gap_us <= _LONGEST_GAP_US:
            raise RffiError(f"a gap has 0 to {_LONGEST_GAP_US} microseconds, not {self.gap_us:g}")
        if (self.short_gi or self.subframes > 1) and _HT_RATES.keys().isdisjoint(self.rates):
            raise RffiError("the short guard interval and A-MPDUs need a rate from mcs0 to mcs7")

    def burst_samples(self, rate: str) -> int:
        try:
            return self.bursts(rate, [mac.ACCESS_POINT], [0], np.random.default_rng(0)).shape[1]
        except ValueError as error:
            raise RffiError(
                f"{self.subframes} subframes of {self.length_bytes} bytes at {rate} exceed "
                "802.11n's limit for a burst of 65,535 bytes and 5.484 ms"
            ) from error

    def bursts(
        self,
        rate: str,
        addresses: Sequence[str],
        burst_numbers: Sequence[int],
        rng: np.random.Generator,
    ) -> Samples:
        """One ideal burst for each address, as the rows of an array."""
        aggregated = rate in _HT_RATES and self.subframes > 1

        def psdu(address: str, number: int) -> bytes:
            first = number * self.subframes
            mpdus = (
                mac.data_frame(address, self.length_bytes, rng, first + subframe)
                for subframe in range(self.subframes)
            )
            return mac.a_mpdu(mpdus) if aggregated else next(mpdus)

        joined = b"".join(map(psdu, addresses, burst_numbers))
        psdus = np.frombuffer(joined, np.uint8).reshape(len(addresses), -1)
        seeds = rng.integers(1, 128, len(psdus))
        if rate in _LEGACY_RATES:
            return legacy_frame(psdus, _LEGACY_RATES[rate], seeds)
        mcs = _HT_RATES[rate]
        return ht_frame(
            psdus, mcs, short_gi=self.short_gi, aggregated=aggregated, scrambler_seed=seeds
        )
