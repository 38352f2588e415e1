"""How likely the readings of one trait are: from an enrolled radio, and from another of its model.

Each profile has axes of its own, along which both the noise and the radio's own variation are
uncorrelated. Every decision so has its own covariance at the price of a diagonal one.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from rffi.features.traits import Floats, Trait
from rffi.identification.steadiness import Steadiness

Singles: TypeAlias = NDArray[np.float32]

# Degrees of freedom of Student's t. A stranger's tails are the longest, so far out it always wins.
_LEAST_FREEDOM, _MOST_FREEDOM = 6.0, 30.0
_JUMP_FREEDOM = 5.0
_STRANGER_FREEDOM = 3.0
_STRANGER_VARIANCE = 1.5  # in spreads squared; two radios differ by 2, which the tails make up
_FARTHEST = 1e6
_NEIGHBOUR_CHANCE, _NEIGHBOUR_VARIANCE = 0.01, 4
_MOST_ERRORS = 4.0


class Fit(NamedTuple):
    own: Singles
    stranger: Singles
    """Log densities for each profile's radio and for a stranger of its model; 0 if not measured."""
    deviations: Singles
    variances: Singles


class TraitDensity:
    """Arrays here have the axes first, then the decisions, then the profiles compared with."""

    def __init__(
        self,
        trait: Trait,
        means: Floats,
        mean_noise: Floats,
        frame_counts: NDArray,
        steadiness: Steadiness,
    ) -> None:
        """All but `trait` have a row for each profile."""
        self.trait = trait
        self.is_shown = shown = np.isfinite(mean_noise)
        self._origin = np.median(means[shown], axis=0) if shown.any() else means[0]
        means = np.where(shown[:, None], means, self._origin)
        noise, jitter = trait.noise_covariance(), steadiness.jitter
        spread, jump = trait.covariance(trait.spread, means), trait.covariance(trait.jump, means)
        lasting = steadiness.wander + trait.covariance(trait.drift, means)
        lasting += np.where(shown, mean_noise, 0)[:, None, None] * noise
        lasting += jitter / frame_counts[:, None, None] + 2 * spread * ~shown[:, None, None]

        covariances = np.array(
            [np.broadcast_to(noise, jitter.shape), jitter, lasting, jump, spread]
        )
        typical = np.median(covariances, axis=1) if len(noise) == 1 else covariances.mean(axis=1)
        own = typical[1] + typical[2]
        pair = (noise, own) if trait.part.has_makes else (own, typical[4])
        self._fleet_axes = _common_axes(*pair)
        self._typical = _along(self._fleet_axes, typical).astype(np.float32)
        self.fleet_means = self.on_fleet_axes(means)

        axes = _common_axes(noise, jitter + lasting)
        turns = np.linalg.solve(self._fleet_axes, axes)
        self._turns = np.ascontiguousarray(turns.transpose(1, 2, 0), np.float32)
        self._log_stretch = np.linalg.slogdet(turns)[1].astype(np.float32)
        variances = _along(axes, covariances).swapaxes(1, 2)
        if trait.crystal_correlation is not None:
            shared = trait.crystal_correlation * np.sqrt(np.diag(noise))
            self._shared_noise = np.ascontiguousarray((shared @ axes).T, np.float32)
        self._variances = np.ascontiguousarray(variances, np.float32)
        freedom = np.minimum(_LEAST_FREEDOM + steadiness.freedom, _MOST_FREEDOM)
        self._freedom = np.array([freedom, _log_peak(freedom, len(noise))], np.float32)

    def on_fleet_axes(self, values: Floats) -> Singles:
        """(axes, rows), in units of a typical radio's variation."""
        projected = ((values - self._origin) @ self._fleet_axes).clip(-_FARTHEST, _FARTHEST)
        return np.ascontiguousarray(projected.T, np.float32)

    def typical_variances(self, noise: Floats, jitter_share: Floats) -> tuple[Singles, ...]:
        """(axes, rows) on the fleet's axes: of a radio's readings, of a jump, between radios."""
        noise_gain, jitter, lasting, jump, spread = self._typical[:, :, None]
        own = noise_gain * _finite(noise) + jitter * jitter_share.astype(np.float32) + lasting
        return own, jump, spread

    def fit(
        self, points: Singles, noise: Floats, jitter_share: Floats, profiles: NDArray[np.intp]
    ) -> Fit:
        """`points` come from `on_fleet_axes`. They and `noise` may differ by profile."""
        offsets = points.reshape(len(points), len(profiles), -1)
        offsets = offsets - self.fleet_means.take(profiles, axis=1)
        deviations = sum(
            turn.take(profiles, axis=1) * offset
            for turn, offset in zip(self._turns, offsets, strict=True)
        )
        squares, noise = np.square(deviations), noise.reshape(len(profiles), -1)
        noise_gain, jitter, lasting, jump, spread = self._variances.take(profiles, axis=2)
        variances = noise_gain * _finite(noise) + lasting
        variances += jitter * jitter_share.astype(np.float32)[:, None]

        own = _log_t(squares, variances, *self._freedom.take(profiles, axis=1))
        if chance := self.trait.jump_chance:
            jumped = _log_t(squares, variances + jump, _JUMP_FREEDOM)
            own = log_mixture(own, jumped, chance)
        if self.trait.part.has_makes:
            stranger = _log_t(squares, variances + _STRANGER_VARIANCE * spread, _STRANGER_FREEDOM)
        else:
            stranger = self._log_of_any(points, noise, jitter_share) - self._log_stretch[profiles]
            neighbour = _log_t(squares, _NEIGHBOUR_VARIANCE * variances, _MOST_FREEDOM)
            stranger = log_mixture(stranger, neighbour, _NEIGHBOUR_CHANCE)
        stretch = self._log_stretch[profiles]
        credit = np.isfinite(noise) * np.float32(self.trait.credit)
        # A profile that does not show the trait cannot tell its radio from a stranger by it.
        stranger = np.where(self.is_shown[profiles], stranger, own)
        return Fit((own + stretch) * credit, (stranger + stretch) * credit, deviations, variances)

    def _log_of_any(self, points: Singles, noise: Floats, jitter_share: Floats) -> Singles:
        own, _, spread = self.typical_variances(noise[:, 0], jitter_share)
        return _log_t(np.square(points), own + spread, _STRANGER_FREEDOM)[:, None]

    def crystal_error(
        self, fit: Fit, noise: Floats, profiles: NDArray[np.intp]
    ) -> tuple[Singles, Singles]:
        """What the fit shows of the crystal's noise, in standard errors, and the variance left."""
        shown_noise = np.where(np.isfinite(noise), _finite(noise), 0)[:, None]
        shared = self._shared_noise.take(profiles, axis=1) * np.sqrt(shown_noise)
        gains = shared / fit.variances
        error = (gains * fit.deviations).sum(axis=0).clip(-_MOST_ERRORS, _MOST_ERRORS)
        return error, 1 - (gains * shared).sum(axis=0)


def log_mixture(usual: Singles, other: Singles, other_chance: Floats | float) -> Singles:
    """Like `np.logaddexp` of the two with their chances, which is ten times slower."""
    chance, top = np.float32(other_chance), np.maximum(usual, other)
    return top + np.log((1 - chance) * np.exp(usual - top) + chance * np.exp(other - top) + 1e-37)


def _log_t(
    squares: Singles, variances: Singles, freedom: Singles | float, peak: Singles | None = None
) -> Singles:
    width = len(squares)
    peak = np.float32(_log_peak(freedom, width)) if peak is None else peak
    tail = (freedom + width) * np.log1p((squares / variances).sum(axis=0) / freedom)
    return peak - (np.log(variances).sum(axis=0) + tail) / 2


def _log_peak(freedom: Floats | float, width: int) -> Floats:
    return gammaln((freedom + width) / 2) - gammaln(freedom / 2) - width / 2 * np.log(freedom)


def _finite(noise: Floats) -> Singles:
    return np.minimum(noise, _FARTHEST**3).astype(np.float32)


def _common_axes(noise: Floats, variation: Floats) -> Floats:
    """Columns that make the noise diagonal and each `variation` the identity."""
    whitening = np.linalg.inv(np.linalg.cholesky(noise)).T
    sizes, turns = np.linalg.eigh(whitening.T @ variation @ whitening)
    sizes = np.maximum(sizes, 1e-9 * sizes.max(axis=-1, keepdims=True))
    return whitening @ turns / np.sqrt(sizes)[..., None, :]


def _along(axes: Floats, covariances: Floats) -> Floats:
    return ((covariances @ axes) * axes).sum(axis=-2).clip(min=0)
