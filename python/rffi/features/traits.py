"""How a feature set describes its fingerprint: what varies together, how much, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

USUAL_FREQUENCY_HZ = 2437e6
"""Channel 6, assumed where nothing says otherwise."""


class Part(Enum):
    """What a trait belongs to, which says what else can change it than being another radio."""

    CRYSTAL = auto()
    """In ppm. The receiver's own crystal shifts it, and anyone can set it by tuning."""
    CLOCK = auto()
    """The sampling clock against the carrier, which tuning alone pulls apart."""
    RADIO = auto()
    """The same in all of a radio's modes."""
    CHAIN = auto()
    """All of these change at once in another mode, such as another antenna or power."""
    PLACE = auto()
    """All of these change at once when the radio moves."""
    MIXTURE = auto()
    """Of radio and place, in unknown shares."""


class Size(NamedTuple):
    """A standard deviation of each column: so much, and in quadrature a share of its value."""

    each: ArrayLike
    share: float = 0.0

    def variance(self, values: Floats) -> Floats:
        return np.square(self.each) + np.square(self.share * values)

    def times(self, factor: float) -> "Size":
        return Size(np.multiply(self.each, factor), self.share * factor)


@dataclass(frozen=True, eq=False)
class Trait:
    """Columns that vary together, with what is known of them before any radio is enrolled."""

    name: str
    columns: tuple[str, ...]
    unit: str
    part: Part
    jitter: Size
    """From frame to frame, beyond the stated noise. 0 if nothing is known of the trait."""
    drift: Size
    """Of the difference between two occasions."""
    jump: Size
    jump_chance: float
    """That the difference is a `jump`, as when a radio trims itself anew."""
    spread: Size
    """Among the radios of one make."""
    makes: ArrayLike
    """The standard deviation among makes."""
    usual: ArrayLike = 0.0
    """Their centre."""
    noise_shape: Floats | None = None
    """The covariance of a reading whose noise is 1, if that is not the identity."""
    crystal_correlation: ArrayLike = 0.0
    """Of each column's noise with the crystal's, where one fit gives both."""

    def noise_covariance(self) -> Floats:
        return np.eye(len(self.columns)) if self.noise_shape is None else self.noise_shape


def unknown_trait(columns: Sequence[str]) -> Trait:
    """All of a fingerprint about which everything is still to be learnt."""
    none = Size(0.0)
    return Trait("features", tuple(columns), "", Part.MIXTURE, none, none, none, 0.0, none, 0.0)


def readings_of(values: Sequence[ArrayLike], noise: Sequence[ArrayLike]) -> NDArray:
    """A record for each frame, from each trait's values (frames, columns) and noise variance.

    `values` holds all traits' columns side by side. Where a trait was not measured, its `noise` is
    infinite and its values are 0.
    """
    blocks = [np.asarray(block, float) for block in values]
    widths = [block.shape[1] for block in blocks]
    readings = np.empty(len(blocks[0]), readings_dtype(widths))
    for index, (block, end) in enumerate(zip(blocks, np.cumsum(widths), strict=True)):
        measured = np.isfinite(block.sum(axis=1) + noise[index])
        readings["values"][:, end - widths[index] : end] = np.where(measured[:, None], block, 0)
        readings["noise"][:, index] = np.where(measured, noise[index], np.inf)
    return readings


def empty_readings(shape: int | tuple[int, ...], dtype: np.dtype) -> NDArray:
    """These show no trait."""
    readings = np.zeros(shape, dtype)
    readings["noise"] = np.inf
    return readings


def readings_dtype(widths: Sequence[int]) -> np.dtype:
    return np.dtype([("values", float, (sum(widths),)), ("noise", float, (len(widths),))])


def column_names(traits: Sequence[Trait]) -> tuple[str, ...]:
    return tuple(column for trait in traits for column in trait.columns)


def widths_of(traits: Sequence[Trait]) -> list[int]:
    return [len(trait.columns) for trait in traits]


def spans_of(traits: Sequence[Trait]) -> list[slice]:
    """Where each trait stands among a reading's values."""
    ends = np.cumsum(widths_of(traits)).tolist()
    return [slice(end - len(trait.columns), end) for trait, end in zip(traits, ends, strict=True)]


def spoilt(flaws: ArrayLike, harmless: Sequence[str] = ()) -> NDArray[np.bool_]:
    """Which frames have a flaw other than these. An earlier verdict of `foreign` is none."""
    codes, spellings = pd.factorize(np.asarray(flaws, object))
    is_spoilt = [bool(set(words.split()) - {"foreign", *harmless}) for words in spellings]
    return np.array([*is_spoilt, False])[codes]
