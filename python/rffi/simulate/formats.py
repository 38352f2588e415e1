"""The rates that traffic can use, and how each makes bursts of MPDUs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from rffi.simulate import mac
from rffi.simulate.dsss import DSSS_RATES_MBPS, dsss_frame
from rffi.simulate.modes import OFDM_FORMATS, Mode
from rffi.simulate.tones import Samples
from rffi.simulate.transmitter import ofdm_frame


@dataclass(frozen=True)
class Format:
    rates: Sequence[str]
    """As users name them, without the options that `Mode.named` takes."""
    psdu: Callable[[Sequence[bytes]], bytes] = b"".join
    """Of a burst's MPDUs."""
    aggregates: bool = False
    longest_mpdu_bytes: int = 4095


def _rates(format_name: str) -> list[str]:
    form = OFDM_FORMATS[format_name]
    return [f"{form.prefix}{mcs}" for mcs in form.schemes]


FORMATS = {
    "dsss": Format([f"{rate_mbps:g}" for rate_mbps in DSSS_RATES_MBPS]),
    "legacy": Format(_rates("legacy")),
    "ht": Format(
        _rates("ht"),
        psdu=lambda mpdus: mac.a_mpdu(mpdus) if len(mpdus) > 1 else mpdus[0],
        aggregates=True,
    ),
    **{
        name: Format(_rates(name), mac.vht_a_mpdu, aggregates=True, longest_mpdu_bytes=11_454)
        for name in ("vht", "he", "he_er", "eht")
    },
}


@dataclass(frozen=True)
class Rate:
    name: str
    mode: Mode | None
    """None for 802.11b."""

    @property
    def format(self) -> Format:
        return FORMATS[self.mode.format_name if self.mode else "dsss"]

    @property
    def width_mhz(self) -> int:
        return self.mode.width_mhz if self.mode else 20

    @property
    def may_duplicate(self) -> bool:
        """Whether the frame could be one half of a 40 MHz duplicate."""
        return self.format is FORMATS["legacy"] and self.width_mhz == 20

    @property
    def has_short_gi(self) -> bool:
        return self.mode is not None and "short" in self.mode.format.options.split()

    def modulate(
        self, mpdus: Sequence[Sequence[bytes]], seeds: ArrayLike, short_gi: bool = False
    ) -> Samples:
        """A batch as from `ofdm_frame`, of lists of MPDUs that differ only in content."""
        octets = b"".join(map(self.format.psdu, mpdus))
        psdus = np.frombuffer(octets, np.uint8).reshape(len(mpdus), -1)
        if self.mode is None:
            return dsss_frame(psdus, float(self.name))
        mode = replace(self.mode, guard_ns=400) if short_gi and self.has_short_gi else self.mode
        return ofdm_frame(psdus, mode, seeds, aggregation=len(mpdus[0]) > 1)


@cache
def rate_named(name: str) -> Rate:
    return Rate(name, None if name in FORMATS["dsss"].rates else Mode.named(name))
