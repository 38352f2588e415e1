"""The SMoRFFI paper's features (arXiv:2511.07770, equations 2 to 15), in its three versions.

A capture writes them for every row, so this imports no scikit-learn, and a kernel takes the steps
that go over every sample.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rffi.kernels.published_steps import compare_paths, equalise_long_symbols
from rffi.preamble import FFT_SIZE, LONG_SPECTRUM, SAMPLE_RATE_HZ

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

_FRACTAL_SCALE = 3
_USED_BINS = np.flatnonzero(LONG_SPECTRUM)
_USED_SIGNS = LONG_SPECTRUM[_USED_BINS].astype(np.float64)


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
    frequencies = np.empty((len(preambles), 2))
    used = np.empty((len(preambles), 2, len(_USED_BINS)), np.complex128)
    equalise_long_symbols(_for_kernel(preambles), _USED_SIGNS, frequencies, used)
    return LongSymbols(frequencies[:, 0], frequencies[:, 1], used)


@np.errstate(all="ignore")
def paper_features(preambles: NDArray[np.complexfloating], vectors: bool = False) -> Columns:
    """The columns of `paper` and `smorffi-v2`: errors as the paper's equations define them."""
    symbols = equalise(preambles)
    used = symbols.used * _USED_SIGNS
    columns = _columns(symbols, used, np.abs(used) - 1, np.angle(used), vectors)
    return columns | {"frac_dimension": _fractal_dimension(preambles)}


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
    ratios = np.empty(len(points))
    compare_paths(_for_kernel(points), ratios)
    return (3 - np.log(ratios) / np.log(_FRACTAL_SCALE)) / 2


def _for_kernel(points: NDArray) -> NDArray[np.complexfloating]:
    return np.require(points, np.result_type(points, np.complex64), "CA")


def _on_all_bins(used: NDArray[np.complex128]) -> NDArray[np.complex128]:
    spread, half = np.zeros((*used.shape[:-1], FFT_SIZE), np.complex128), len(_USED_BINS) // 2
    spread[..., _USED_BINS[0] : FFT_SIZE // 2] = used[..., :half]
    spread[..., FFT_SIZE // 2 + 1 : _USED_BINS[-1] + 1] = used[..., half:]
    return spread


def _energy(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("...i,...i->...", values, values)
