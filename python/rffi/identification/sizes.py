"""How much the traits vary, at each level from frame to make. A model stores these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rffi.features.traits import Floats


@dataclass(frozen=True)
class Sizes:
    """All traits side by side. Unless said otherwise, these are variances along the axes."""

    usual: Floats
    """The centre of all makes, by column, at which the axes meet."""
    axes: Floats
    """(columns, axes). Along a trait's axes, its variations are nearly uncorrelated."""
    noise: Floats
    """Of a reading whose stated noise is 1."""
    crystal_correlation: Floats
    """Of that noise with the crystal's."""
    jitter: Floats
    wander: Floats
    """Those of the fleet's usual radio."""
    prior_jitter: Floats
    drift: Floats
    jump: Floats
    """(2, columns): a variance, and a further one for each unit of a column's square."""
    jump_chance: Floats
    """For each trait."""
    makes: Floats
    centres: Floats
    spreads: Floats
    """(the fleet's makes, axes)."""
    radio_counts: Floats
    """Of each of those makes."""

    def values_of(self, points: Floats) -> Floats:
        """From (..., axes) back to columns."""
        return points @ self._columns + self.usual

    @cached_property
    def _columns(self) -> Floats:
        return np.linalg.inv(self.axes)
