"""Feature sets joined and cut down by trait, such as `hardware:-crystal+csi`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rffi.errors import RffiError
from rffi.features.base import FeatureSet, Rows
from rffi.features.traits import Part, Trait, readings_of, spans_of, spoilt, unknown_trait

_COLUMNS_OF_TRAIT = {
    "crystal": r"(\w+_)?cfo_hz|CFO|(short|long)_freq|clock_ppm",  # it drives the clock too
    "clock": r"clock_ppm",
    "transient": r"(frame_)?transient_.*|short_(slope|bend)_hz",
    "droop": r"(frame_early_|short_)?droop_db",
    "late_droop": r"frame_droop_db",
    "ramp": r"frame_ramp_db",
    "phase_noise": r"phase_noise_deg",
    "symbol_delay": r"symbol_delay_samples",
    "image": r"\w+_image_(re|im)|iqi_\d",
    "image_slope": r"frame_image_slope_(re|im)",
    "compression": r"(frame_)?compression_(re|im)",
    "leak": r"\w+_leak_(re|im)",
    "level": r"level_db",
    "channel": r"channel_.*",
    "magnitude_error": r"mag_error_.*",
    "phase_error": r"phase_error_.*",
    "fractal_dimension": r"frac_dimension.*",
}


def traits_shown_by(column: str) -> set[str]:
    return {name for name, pattern in _COLUMNS_OF_TRAIT.items() if re.fullmatch(pattern, column)}


@dataclass(frozen=True)
class Cut:
    """One set, less the traits that are `dropped`."""

    whole: FeatureSet
    dropped: frozenset[str]

    @classmethod
    def of(cls, whole: FeatureSet, words: Sequence[str]) -> "Cut":
        """The words name the traits to keep, or with a `-` those to drop."""
        offered = [
            name
            for name, pattern in _COLUMNS_OF_TRAIT.items()
            if any(re.fullmatch(pattern, column) for column in whole.columns)
        ]
        for name in (word.removeprefix("-") for word in words):
            if name not in offered:
                choice = f"choose from {', '.join(offered)}" if offered else "it holds samples"
                raise RffiError(f"`{whole.name}` has no trait called {name!r}; {choice}")
        kept = {word for word in words if not word.startswith("-")} or set(offered)
        dropped = {name for name in offered if name not in kept or f"-{name}" in words}
        if dropped and len(dropped) == len(offered):
            raise RffiError(f"nothing is left of `{whole.name}` after {','.join(words)}")
        return cls(whole, frozenset(dropped))

    def fingerprint_columns(self) -> list[str]:
        """A column that shows a dropped trait goes, whatever else it shows."""
        columns = self.whole.fingerprint_columns()
        return [name for name in columns if self.dropped.isdisjoint(traits_shown_by(name))]

    def traits(self) -> list[Trait]:
        if not self.whole.noise_columns:
            return [replace(unknown_trait(self.fingerprint_columns()), name=self.whole.name)]
        kept = list(filter(self._keeps, self.whole.traits()))
        if any(trait.part is Part.CRYSTAL for trait in kept):
            return kept
        return [replace(trait, crystal_correlation=0.0) for trait in kept]

    def readings(
        self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows
    ) -> list[tuple[NDArray, NDArray]]:
        """The values and the noise of each of `traits`."""
        if not self.whole.noise_columns:
            noise = np.where(spoilt(rows["flaws"]), np.inf, 0)
            return [(features[self.fingerprint_columns()].to_numpy(float), noise)]
        readings, traits = self.whole.readings(features, frequency_hz, rows), self.whole.traits()
        return [
            (readings["values"][:, span], noise)
            for trait, span, noise in zip(
                traits, spans_of(traits), readings["noise"].T, strict=True
            )
            if self._keeps(trait)
        ]

    def _keeps(self, trait: Trait) -> bool:
        return trait.name.removeprefix("dsss_") not in self.dropped


class Selection(FeatureSet):
    """Its table has all columns of its sets. Those of a dropped trait count as noise columns."""

    version = 1

    def __init__(self, name: str, cuts: Sequence[Cut]) -> None:
        self.name, self.cuts = name, cuts
        self.columns = tuple(column for whole in self.parts() for column in whole.columns)
        if shared := [column for column, count in Counter(self.columns).items() if count > 1]:
            raise RffiError(f"the sets of {name!r} cannot be joined, since two have `{shared[0]}`")
        self.widths = tuple(set.intersection(*(set(whole.widths) for whole in self.parts())))
        kept = {column for cut in cuts for column in cut.fingerprint_columns()}
        self.noise_columns = tuple(column for column in self.columns if column not in kept)
        self.row_columns = tuple(column for whole in self.parts() for column in whole.row_columns)

    @classmethod
    def parse(cls, name: str, set_called: Callable[[str], FeatureSet]) -> "Selection":
        cuts = []
        for part in name.split("+"):
            whole, colon, words = "".join(part.split()).partition(":")
            cuts.append(Cut.of(set_called(whole), words.split(",") if colon else []))
        return cls(name, cuts)

    def parts(self) -> list[FeatureSet]:
        return [cut.whole for cut in self.cuts]

    def measure(self, preambles: ArrayLike, rows: Rows | None = None) -> pd.DataFrame:
        return pd.concat([whole.measure(preambles, rows) for whole in self.parts()], axis=1)

    def usable(self, features: pd.DataFrame) -> NDArray[np.bool_]:
        return np.all([whole.usable(features[list(whole.columns)]) for whole in self.parts()], 0)

    def traits(self) -> tuple[Trait, ...]:
        return tuple(trait for cut in self.cuts for trait in cut.traits())

    def readings(self, features: pd.DataFrame, frequency_hz: ArrayLike, rows: Rows) -> NDArray:
        found = [each for cut in self.cuts for each in cut.readings(features, frequency_hz, rows)]
        return readings_of(*zip(*found, strict=True))

    def receiver_remover(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        removers = [whole.receiver_remover() for whole in self.parts()]
        return lambda features: reduce(lambda mended, remove: remove(mended), removers, features)
