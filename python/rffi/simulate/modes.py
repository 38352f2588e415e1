"""The modulation and coding of each 802.11 rate (IEEE 802.11-2020, tables 17-4, 17-6, 19-27)."""

from rffi.simulate.coding import Scheme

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

HT_SCHEMES = (
    Scheme(1, "1/2", 52),
    Scheme(2, "1/2", 52),
    Scheme(2, "3/4", 52),
    Scheme(4, "1/2", 52),
    Scheme(4, "3/4", 52),
    Scheme(6, "2/3", 52),
    Scheme(6, "3/4", 52),
    Scheme(6, "5/6", 52),
)
"""By MCS."""

VHT_SCHEMES = (*HT_SCHEMES, Scheme(8, "3/4", 52))
"""By MCS, at 20 MHz with one stream (table 21-30)."""
