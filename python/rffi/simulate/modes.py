"""The OFDM formats, and the ways in which each can send a frame."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rffi.errors import RffiError
from rffi.simulate.coding import Scheme
from rffi.simulate.tones import EHT_TONES, HE_TONES, HT_TONES, LEGACY_TONES, UPPER_106_TONES, Tones

LEGACY_SCHEMES = {
    6: Scheme(1, "1/2"),
    9: Scheme(1, "3/4"),
    12: Scheme(2, "1/2"),
    18: Scheme(2, "3/4"),
    24: Scheme(4, "1/2"),
    36: Scheme(4, "3/4"),
    48: Scheme(6, "2/3"),
    54: Scheme(6, "3/4"),
}
"""By rate in Mb/s."""

RATE_FIELDS = {
    6: 0b1011,
    9: 0b1111,
    12: 0b1010,
    18: 0b1110,
    24: 0b1001,
    36: 0b1101,
    48: 0b1000,
    54: 0b1100,
}
"""SIGNAL's RATE field by rate in Mb/s, with R1 as the lowest bit."""

MCS_SCHEMES = (
    Scheme(1, "1/2", 52),
    Scheme(2, "1/2", 52),
    Scheme(2, "3/4", 52),
    Scheme(4, "1/2", 52),
    Scheme(4, "3/4", 52),
    Scheme(6, "2/3", 52),
    Scheme(6, "3/4", 52),
    Scheme(6, "5/6", 52),
    Scheme(8, "3/4", 52),
    Scheme(8, "5/6", 52),
    Scheme(10, "3/4", 52),
    Scheme(10, "5/6", 52),
    Scheme(12, "3/4", 52),
    Scheme(12, "5/6", 52),
)
"""By MCS, with the carriers of 802.11n at 20 MHz."""

_OPTIONS: dict[str, tuple[str, Any]] = {
    **{f"{width}mhz": ("width_mhz", width) for width in (20, 40, 80)},
    "ldpc": ("ldpc", True),
    "bcc": ("ldpc", False),
    "stbc": ("stbc", True),
    "dcm": ("dcm", True),
    "106": ("upper_106_tones", True),
    "short": ("guard_ns", 400),
    **{f"gi{guard_ns / 1000}": ("guard_ns", guard_ns) for guard_ns in (800, 1600, 3200)},
    **{f"ltf{size}": ("ltf_size", size) for size in (1, 2, 4)},
    **{f"pe{time_us}": ("extension_us", time_us) for time_us in (4, 8, 12, 16)},
}
"""What each suffix of a name sets in a `Mode`."""


@dataclass(frozen=True)
class OfdmFormat:
    prefix: str
    """Of its modes' names."""
    schemes: Mapping[int, Scheme]
    tones: Mapping[int, Tones]
    """By width in MHz."""
    options: str
    """The suffixes that it takes."""
    first_pilot: int
    """Symbols with pilots before the data."""
    fills_symbols: bool = True
    """Whether the PSDU is an A-MPDU that is padded to the frame's end, and no length is sent."""
    ltfs_and_guards: tuple[tuple[int, int], ...] = ()
    """The LTF sizes and guard intervals in ns that go together, where symbols last 12.8 us."""
    scrambler_degree: int = 7


def _up_to(mcs: int) -> dict[int, Scheme]:
    return dict(enumerate(MCS_SCHEMES[: mcs + 1]))


_HE_OPTIONS = "20mhz ldpc bcc gi0.8 gi1.6 gi3.2 ltf2 ltf4 pe4 pe8 pe12 pe16"
_HE_PAIRS = (2, 800), (2, 1600), (4, 3200), (4, 800), (1, 800)
OFDM_FORMATS = {
    "legacy": OfdmFormat(
        "",
        LEGACY_SCHEMES,
        dict.fromkeys((20, 40, 80), LEGACY_TONES),
        "20mhz 40mhz 80mhz",
        first_pilot=1,
        fills_symbols=False,
    ),
    "ht": OfdmFormat(
        "mcs",
        _up_to(7),
        HT_TONES,
        "20mhz 40mhz ldpc bcc stbc short",
        first_pilot=3,
        fills_symbols=False,
    ),
    "vht": OfdmFormat(
        "vht", _up_to(9), HT_TONES, "20mhz 40mhz 80mhz ldpc bcc stbc short", first_pilot=4
    ),
    "he": OfdmFormat(
        "he",
        _up_to(11),
        HE_TONES,
        f"{_HE_OPTIONS} 40mhz 80mhz ltf1 stbc dcm",
        first_pilot=4,
        ltfs_and_guards=_HE_PAIRS,
    ),
    "he_er": OfdmFormat(
        "er",
        _up_to(2),
        HE_TONES,
        f"{_HE_OPTIONS} ltf1 stbc dcm 106",
        first_pilot=6,
        ltfs_and_guards=_HE_PAIRS,
    ),
    "eht": OfdmFormat(
        "eht",
        _up_to(13),
        EHT_TONES,
        f"{_HE_OPTIONS} 40mhz 80mhz",
        first_pilot=6,
        ltfs_and_guards=_HE_PAIRS[:4],
        scrambler_degree=11,
    ),
}


@dataclass(frozen=True)
class Mode:
    """How one frame is sent, with one spatial stream. `named` gives only those that exist."""

    format_name: str
    mcs: int
    """For a legacy frame, the rate in Mb/s."""
    width_mhz: int = 20
    ldpc: bool = False
    stbc: bool = False
    guard_ns: int = 800
    ltf_size: int = 2
    dcm: bool = False
    upper_106_tones: bool = False
    extension_us: int = 0

    @classmethod
    def named(cls, name: str) -> "Mode":
        """Such as "54", "mcs7-ldpc", "vht9-80mhz-short", "he11-ltf4-gi0.8" or "er0-dcm"."""
        rate, *suffixes = name.split("-")
        format_name = _format_name(rate)
        form = OFDM_FORMATS[format_name]
        settings: dict[str, Any] = {}
        for suffix in suffixes:
            if suffix not in form.options.split():
                known = ", -".join(sorted(form.options.split()))
                raise RffiError(f"{name}: {rate} has no option -{suffix}; it has -{known}")
            setting, value = _OPTIONS[suffix]
            if settings.setdefault(setting, value) != value:
                raise RffiError(f"{name}: -{suffix} contradicts an earlier option")
        if form.ltfs_and_guards:
            settings = {"ldpc": True} | settings | _ltf_and_guard(name, form, settings)
        mode = cls(format_name, int(rate.removeprefix(form.prefix)), **settings)
        if reason := mode._forbidden():
            raise RffiError(f"{name}: {reason}")
        return mode

    @property
    def format(self) -> OfdmFormat:
        return OFDM_FORMATS[self.format_name]

    @property
    def has_long_symbols(self) -> bool:
        """As in 802.11ax and 802.11be."""
        return bool(self.format.ltfs_and_guards)

    @property
    def tones(self) -> Tones:
        return UPPER_106_TONES if self.upper_106_tones else self.format.tones[self.width_mhz]

    @property
    def scheme(self) -> Scheme:
        carriers = len(self.tones.data) // (1 + self.dcm)
        return replace(self.format.schemes[self.mcs], data_carriers=carriers)

    @property
    def streams(self) -> int:
        """Space-time streams."""
        return 1 + self.stbc

    def samples(self, time_ns: int) -> int:
        return time_ns * self.width_mhz // 1000

    def _forbidden(self) -> str | None:
        if (self.format_name, self.mcs, self.width_mhz) == ("vht", 9, 20):
            return "802.11ac has MCS 9 only with -40mhz or -80mhz"
        if self.has_long_symbols and not self.ldpc and (self.width_mhz > 20 or self.mcs > 9):
            return "the convolutional code reaches only 20 MHz and MCS 9 in this format"
        if self.dcm and (self.stbc or self.mcs not in (0, 1, 3, 4)):
            return "DCM needs MCS 0, 1, 3 or 4, and no STBC"
        if (self.dcm or self.stbc) and (self.ltf_size, self.guard_ns) == (4, 800):
            return "-ltf4 with -gi0.8 leaves no way to signal DCM or STBC"
        if self.upper_106_tones and self.mcs > 0:
            return "106 tones carry only MCS 0"
        return None


def _format_name(rate: str) -> str:
    if match := re.fullmatch(r"([a-z]*)(0|[1-9][0-9]?)", rate):
        for name, form in OFDM_FORMATS.items():
            if form.prefix == match[1] and int(match[2]) in form.schemes:
                return name
    ranges = [
        f"{f.prefix}0 to {f.prefix}{max(f.schemes)}" for f in OFDM_FORMATS.values() if f.prefix
    ]
    known = ", ".join([*map(str, LEGACY_SCHEMES), *ranges])
    raise RffiError(f"there is no rate {rate!r}; choose from 1, 2, 5.5, 11, {known}")


def _ltf_and_guard(name: str, form: OfdmFormat, given: Mapping[str, Any]) -> dict[str, int]:
    """The first pair that agrees with what is given."""
    for size, guard_ns in form.ltfs_and_guards:
        if given.get("ltf_size", size) == size and given.get("guard_ns", guard_ns) == guard_ns:
            return {"ltf_size": size, "guard_ns": guard_ns}
    pairs = ", ".join(f"-ltf{size}-gi{ns / 1000}" for size, ns in sorted(form.ltfs_and_guards))
    raise RffiError(f"{name}: that LTF and guard interval do not go together; choose from {pairs}")
