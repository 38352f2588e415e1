"""The 802.11 formats that traffic can use. A new one is an entry in `FORMATS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rffi.simulate import mac
from rffi.simulate.dsss import DSSS_RATES_MBPS, dsss_frame
from rffi.simulate.modes import HT_SCHEMES, LEGACY_SCHEMES, VHT_SCHEMES
from rffi.simulate.transmitter import Samples, ht_frame, legacy_frame
from rffi.simulate.vht import vht_frame


class Batch(NamedTuple):
    """Bursts of one rate and length, to be modulated."""

    psdus: NDArray[np.uint8]
    rate: Any
    """A value of the format's `rates`."""
    scrambler_seeds: NDArray[np.int64]
    short_gi: bool
    aggregated: bool


@dataclass(frozen=True)
class Format:
    rates: Mapping[str, Any]
    """By the name that users give."""
    modulate: Callable[[Batch], Samples]
    """To rows at 20 MS/s and unit power. It raises ValueError for a burst that is too long."""
    psdu: Callable[[Sequence[bytes]], bytes] = b"".join
    """Of a burst's MPDUs."""
    aggregates: bool = False
    """Whether it has A-MPDUs and the short guard interval."""
    duplicates: bool = False
    """Whether wide channels repeat it in each 20 MHz."""
    longest_mpdu_bytes: int = 4095


FORMATS = {
    "legacy": Format(
        {str(rate_mbps): rate_mbps for rate_mbps in LEGACY_SCHEMES},
        lambda batch: legacy_frame(batch.psdus, batch.rate, batch.scrambler_seeds),
        duplicates=True,
    ),
    "ht": Format(
        {f"mcs{mcs}": mcs for mcs in range(len(HT_SCHEMES))},
        lambda batch: ht_frame(
            batch.psdus,
            batch.rate,
            short_gi=batch.short_gi,
            aggregated=batch.aggregated,
            scrambler_seed=batch.scrambler_seeds,
        ),
        psdu=lambda mpdus: mac.a_mpdu(mpdus) if len(mpdus) > 1 else mpdus[0],
        aggregates=True,
    ),
    "vht": Format(
        {f"vht{mcs}": mcs for mcs in range(len(VHT_SCHEMES))},
        lambda batch: vht_frame(
            batch.psdus, batch.rate, short_gi=batch.short_gi, scrambler_seed=batch.scrambler_seeds
        ),
        psdu=mac.vht_a_mpdu,
        aggregates=True,
        longest_mpdu_bytes=11_454,
    ),
    "dsss": Format(
        {f"{rate_mbps:g}": rate_mbps for rate_mbps in DSSS_RATES_MBPS},
        lambda batch: dsss_frame(batch.psdus, batch.rate),
    ),
}

FORMAT_OF_RATE = {rate: entry for entry in FORMATS.values() for rate in entry.rates}
