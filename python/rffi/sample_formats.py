"""How recordings store a sample: I, then Q. Integers scale as in SigMF, which loses no bit."""

from typing import NamedTuple


class SampleFormat(NamedTuple):
    dtype: str
    """NumPy's name for the type of I and of Q: byte order, kind and bytes, as in `<i2`."""
    fraction_bits: int = 0
    """Of a converter that does not fill its words, as the 11 of a bladeRF or a Pluto."""

    @property
    def name(self) -> str:
        if self.fraction_bits:
            return f"sc{4 * self.sample_bytes}q{self.fraction_bits}"
        return self.sigmf_datatype.replace("i", "s").removesuffix("_le")

    @property
    def sigmf_datatype(self) -> str:
        order = {"<": "_le", ">": "_be", "|": ""}[self.dtype[0]]
        return f"c{self.dtype[1]}{4 * self.sample_bytes}{order}"

    @property
    def sample_bytes(self) -> int:
        return 2 * int(self.dtype[2])

    @property
    def is_integer(self) -> bool:
        return self.dtype[1] != "f"

    @property
    def full_scale(self) -> float:
        """The stored distance from `zero` that stands for 1.0."""
        return 2.0 ** (self.fraction_bits or 4 * self.sample_bytes - 1) if self.is_integer else 1.0

    @property
    def zero(self) -> float:
        return self.full_scale if self.dtype[1] == "u" else 0.0


SAMPLE_FORMATS = {
    form.name: form
    for form in (*map(SampleFormat, ("<f4", "<i2", "|i1", "|u1", "<f8")), SampleFormat("<i2", 11))
}

FORMAT_OF_SUFFIX = {
    suffix: name
    for name, suffixes in {
        "cf32": ".cf32 .fc32 .cfile .c64 .complex .32fc",
        "cs16": ".cs16 .sc16 .ci16 .16sc",
        "cs8": ".cs8 .sc8 .ci8 .8sc",
        "cu8": ".cu8 .uc8 .8uc",
        "cf64": ".cf64 .fc64 .c128 .64fc",
        "sc16q11": ".sc16q11",
    }.items()
    for suffix in suffixes.split()
}
