"""The SMoRFFI paper's features (arXiv:2511.07770, equations 2 to 15), in its three versions.

Plain NumPy, so that a capture can write them without importing scikit-learn.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE, FIRST_LONG_SYMBOL, LONG_SPECTRUM, SAMPLE_RATE_HZ

Columns = dict[str, NDArray]

FREQUENCY_COLUMNS = ("CFO", "short_freq", "long_freq")
_ERROR_NAMES = ("iqi", "mag_error_mean", "mag_error_var", "phase_error_mean", "phase_error_var")
_ERROR_COLUMNS = tuple(f"{name}_{k}" for k in (1, 2) for name in _ERROR_NAMES)
PAPER_COLUMNS = FREQUENCY_COLUMNS + tuple(
    f"{name}_{k}" for k in (1, 2) for name in ("frac_dimension", *_ERROR_NAMES)
)
V2_COLUMNS = (*FREQUENCY_COLUMNS, *_ERROR_COLUMNS, "frac_dimension")
PAPER_FILE_COLUMNS = (*PAPER_COLUMNS, "frac_dimension")
"""A file of `paper` features also serves `smorffi-v2`."""

_SHORT_PERIOD = 16
_SHORT_SAMPLES = 128
_FRACTAL_SCALE = 3
_USED_BINS = np.flatnonzero(LONG_SPECTRUM)
_USED_SIGNS = LONG_SPECTRUM[_USED_BINS].astype(np.complex128)


@dataclass(frozen=True)
class LongSymbols:
    """What equations 2 to 8 give. Frequencies are in radians a sample."""

    short_freq: NDArray[np.float64]
    long_freq: NDArray[np.float64]
    used: NDArray[np.complex128]
    """Y1 and Y2 on the used bins, (frames, 2, 52)."""

    @property
    def equalised(self) -> NDArray[np.complex128]:
        """Y1 and Y2, (frames, 2, 64), with DC at index 32 and 0 on the unused bins."""
        return _on_all_bins(self.used)


def equalise(preambles: NDArray[np.complexfloating]) -> LongSymbols:
    short = preambles[:, :_SHORT_SAMPLES].astype(np.complex128)
    long = preambles[:, FIRST_LONG_SYMBOL:].astype(np.complex128)

    short_turn = _correlation(short[:, :-_SHORT_PERIOD], short[:, _SHORT_PERIOD:])
    short_freq = np.angle(short_turn) / _SHORT_PERIOD
    long_turn = _correlation(*np.hsplit(long, 2)) * np.exp(-1j * FFT_SIZE * short_freq)
    long_freq = np.angle(long_turn) / FFT_SIZE

    long *= _phasors(-(short_freq + long_freq), 2 * FFT_SIZE)
    spectra = np.fft.fft(long.reshape(-1, 2, FFT_SIZE)).take(_USED_BINS - FFT_SIZE // 2, axis=-1)
    with np.errstate(all="ignore"):
        spectra *= 2 * _USED_SIGNS / (spectra[:, :1] + spectra[:, 1:])  # one over the channel
    return LongSymbols(short_freq, long_freq, spectra)


@np.errstate(all="ignore")
def paper_features(preambles: NDArray[np.complexfloating], vectors: bool = False) -> Columns:
    """The columns of `paper` and `smorffi-v2`: errors as the paper's equations define them."""
    symbols = equalise(preambles)
    used = symbols.used * _USED_SIGNS
    columns = _columns(symbols, used, np.abs(used) - 1, np.angle(used), vectors)
    return columns | {"frac_dimension": _fractal_dimension(np.asarray(preambles))}


@np.errstate(all="ignore")
def v1_features(preambles: NDArray[np.complexfloating], vectors: bool = False) -> Columns:
    """The columns of `smorffi-v1`: errors of Y - L, as in the published files and Table 1."""
    symbols = equalise(preambles)
    residual = symbols.equalised - LONG_SPECTRUM
    magnitude_error = np.abs(LONG_SPECTRUM) - np.abs(residual)
    phase_error = np.angle(LONG_SPECTRUM) - np.angle(residual)
    return _columns(symbols, residual, magnitude_error, phase_error, vectors)


def _columns(
    symbols: LongSymbols,
    iq: NDArray[np.complex128],
    magnitude_error: NDArray[np.float64],
    phase_error: NDArray[np.float64],
    vectors: bool,
) -> Columns:
    # Y1 - L = L - Y2, so the two symbols have one fractal dimension.
    fractal_dimension = _fractal_dimension(_on_all_bins(symbols.used[:, 0] - _USED_SIGNS))
    per_symbol = {
        "frac_dimension": np.stack([fractal_dimension] * 2, axis=1),
        "iqi": _energy(iq.real) / _energy(iq.imag),
    }
    for name, errors in (("mag_error", magnitude_error), ("phase_error", phase_error)):
        mean = np.einsum("...i->...", errors) / errors.shape[-1]
        variance = _energy(errors - mean[..., None]) / errors.shape[-1]
        per_symbol |= {f"{name}_mean": mean, f"{name}_var": variance}
    columns: Columns = {
        "CFO": (symbols.short_freq + symbols.long_freq) * SAMPLE_RATE_HZ / (2 * np.pi),
        "short_freq": symbols.short_freq,
        "long_freq": symbols.long_freq,
    }
    if vectors:
        per_symbol |= {"mag_error_vec": magnitude_error, "phase_error_vec": phase_error}
        columns["iq_preamble"] = symbols.equalised.reshape(-1, 2 * FFT_SIZE)
    return columns | {
        f"{name}_{k + 1}": values[:, k] for k in (0, 1) for name, values in per_symbol.items()
    }


def _fractal_dimension(points: NDArray[np.complexfloating]) -> NDArray[np.float64]:
    """Equation 13: how much shorter the path over every third point is than that over all."""
    points = points[:, : points.shape[1] // _FRACTAL_SCALE * _FRACTAL_SCALE]
    fine, coarse = (
        np.abs(np.diff(path)).sum(axis=1, dtype=np.float64)
        for path in (points, points[:, ::_FRACTAL_SCALE])
    )
    return (3 - np.log(coarse / fine) / np.log(_FRACTAL_SCALE)) / 2


def _on_all_bins(used: NDArray[np.complex128]) -> NDArray[np.complex128]:
    spread, half = np.zeros((*used.shape[:-1], FFT_SIZE), np.complex128), len(_USED_BINS) // 2
    spread[..., _USED_BINS[0] : FFT_SIZE // 2] = used[..., :half]
    spread[..., FFT_SIZE // 2 + 1 : _USED_BINS[-1] + 1] = used[..., half:]
    return spread


def _correlation(early: NDArray, late: NDArray) -> NDArray[np.complex128]:
    return (early.conj()[:, None] @ late[..., None]).ravel()


def _energy(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("...i,...i->...", values, values)


def _phasors(radians_per_sample: NDArray[np.float64], count: int) -> NDArray[np.complex128]:
    """exp(j w n) for n below `count`, as a running product: a tenth of the cost of `exp`."""
    steps = np.repeat(np.exp(1j * radians_per_sample)[:, None], count, axis=1)
    steps[:, 0] = 1
    return np.cumprod(steps, axis=1)
