"""How a feature set describes its fingerprint: what varies together, how much, and for how long."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

USUAL_FREQUENCY_HZ = 2437e6
"""Channel 6, assumed where nothing says otherwise."""


@dataclass(frozen=True)
class Part:
    """A part of a radio. All of its traits may change at once, so none condemns a frame alone."""

    name: str
    lapse_chance: float
    """That in some capture the part behaves like another radio's."""
    has_makes: bool = True
    """Whether to take that other radio for one of the same make, or for any of the fleet."""


CRYSTAL = Part("crystal", 0.02)
"""Its one trait is in ppm. The receiver's own crystal shifts it alike for all radios."""
SYNTHESISER = Part("synthesiser", 0.02)
TRANSMIT_CHAIN = Part("transmit chain", 0.02)
PLACE = Part("place", 0.0002, has_makes=False)


@dataclass(frozen=True)
class Size:
    """Standard deviations: of each column, and as multiples of the trait's `directions`."""

    each: ArrayLike
    along: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Trait:
    """Columns that vary together, with what is known of them before any radio is enrolled."""

    name: str
    columns: tuple[str, ...]
    unit: str
    part: Part
    jitter: ArrayLike
    """From frame to frame, until enrolment shows better. 0 if nothing is known of the trait."""
    drift: Size
    """From one capture to another."""
    spread: Size
    """Among the radios of one model."""
    jump: Size = Size(0.0)
    jump_chance: float = 0.0
    """That a capture finds the trait moved by `jump`, as when a radio trims itself anew."""
    credit: float = 1.0
    """The share of its evidence that counts. Less than 1 where it is far from Gaussian."""
    noise_shape: Floats | None = None
    """The covariance of a reading whose noise is 1, if that is not the identity."""
    crystal_correlation: Floats | None = None
    """Of each column's noise with the crystal's, where one fit gives both."""
    directions: Callable[[Floats], Floats] | None = None
    """From values (radios, columns), the ways (radios, ways, columns) in which they change."""

    def covariance(self, size: Size, values: Floats) -> Floats:
        """(radios, columns, columns) for radios with these values."""
        own = np.square(size.each) * np.eye(len(self.columns))
        if not (size.along and self.directions):
            return np.broadcast_to(own, (len(values), *own.shape))
        changes = self.directions(values) * np.array(size.along)[:, None]
        return own + changes.swapaxes(1, 2) @ changes

    def noise_covariance(self) -> Floats:
        return np.eye(len(self.columns)) if self.noise_shape is None else self.noise_shape


def unknown_trait(columns: Sequence[str]) -> Trait:
    """All of a fingerprint about which everything is still to be learnt."""
    return Trait(
        "features",
        tuple(columns),
        "",
        Part("radio", 0.0, has_makes=False),
        0.0,
        Size(0.0),
        Size(0.0),
    )


def readings_of(values: Sequence[ArrayLike], noise: Sequence[ArrayLike]) -> NDArray:
    """A record for each frame, from each trait's values (frames, columns) and noise variance.

    `values` holds all traits' columns side by side. Where a trait was not measured, its `noise` is
    infinite and its values are 0. `jitter_share` falls from 1 as frames are pooled.
    """
    blocks = [np.asarray(block, float) for block in values]
    widths = [block.shape[1] for block in blocks]
    readings = np.empty(len(blocks[0]), readings_dtype(widths))
    readings["jitter_share"] = 1
    for index, (block, end) in enumerate(zip(blocks, np.cumsum(widths), strict=True)):
        measured = np.isfinite(block.sum(axis=1) + noise[index])
        readings["values"][:, end - widths[index] : end] = np.where(measured[:, None], block, 0)
        readings["noise"][:, index] = np.where(measured, noise[index], np.inf)
    return readings


def readings_dtype(widths: Sequence[int]) -> np.dtype:
    sizes = {"values": sum(widths), "noise": len(widths), "jitter_share": len(widths)}
    return np.dtype([(name, float, (size,)) for name, size in sizes.items()])


def spans_of(traits: Sequence[Trait]) -> list[slice]:
    """Where each trait stands among a reading's values."""
    ends = np.cumsum([len(trait.columns) for trait in traits]).tolist()
    return [slice(end - len(trait.columns), end) for trait, end in zip(traits, ends, strict=True)]


def spoilt(flaws: ArrayLike, harmless: Sequence[str] = ()) -> NDArray[np.bool_]:
    """Which frames have a flaw other than these. An earlier verdict of `foreign` is none."""
    codes, spellings = pd.factorize(np.asarray(flaws, object))
    is_spoilt = [bool(set(words.split()) - {"foreign", *harmless}) for words in spellings]
    return np.array([*is_spoilt, False])[codes]
