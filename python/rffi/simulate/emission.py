"""What transmit chains do to ideal frames. Each row of a batch has a chain of its own.

Lengths in samples are stated at 20 MS/s. A wider frame has `scale` times as many.
"""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from rffi.preamble import FFT_SIZE, FIELD_SAMPLES, SAMPLE_RATE_HZ, WINDOW_START
from rffi.simulate.signals import lowpass_noise, phasors
from rffi.simulate.tones import Samples

LATE_WINDOW_START = WINDOW_START + 1
"""Where the published SMoRFFI window begins. The transient was measured from there."""
TAIL_SAMPLES = 8
"""After a frame's last symbol, while the amplifier turns off."""

EMITTER = np.dtype(
    [
        ("iq_image", np.complex64),
        ("iq_image_slope", np.complex64),
        ("carrier_leak", np.complex64),
        ("compression", np.complex64),
        ("fifth_order", np.complex64),
        ("cfo_hz", np.float64),
        ("transient_hz", np.float32),
        ("transient_crossing_samples", np.float32),
        ("transient_decay_samples", np.float32),
        ("droop_db", np.float32),
        ("overshoot_db", np.float32),
        ("sag_db", np.float32),
        ("window_samples", np.float32),
        ("ramp_samples", np.float32),
        ("chain", np.intp),
        ("shift_samples", np.intp),
        ("phase_noise_deg", np.float32),
        ("power_db", np.float32),
        ("duplicate", np.bool_),
    ]
)
"""One chain during one frame: the values of `Radio`, and those that change from frame to frame."""

_BAND_EDGE = 26 / FFT_SIZE
_SYMBOL_SHAPES = (64, 16), (64, 8), (128, 32), (128, 16), (256, 64), (256, 32), (256, 16)
"""Period and guard. A longer guard holds a shorter one, and so is tried first."""
_RINGING_RAD_PER_SAMPLE = 0.025
_GAIN_DECAYS_SAMPLES = {"overshoot_db": 20, "droop_db": 100, "sag_db": 2000}
_SETTLED_AFTER_DECAYS = 12
_PHASE_STEP_SAMPLES = 8
_PHASE_NOISE_CORNER_HZ = 30e3
"""With 1 degree, this gives a CFO that is as steady over a frame as a real access point's."""


def emit(frames: Samples, emitters: NDArray, rng: np.random.Generator, scale: int = 1) -> Samples:
    """Frames (n, samples) as they leave their antennas, longer by `TAIL_SAMPLES`."""
    emitters = _one_half_of_duplicates(emitters)[:, None]
    for name in EMITTER.names or ():
        if name.endswith("_samples"):
            emitters[name] *= scale
    emitters["iq_image_slope"] *= scale
    samples = _modulated_and_amplified(_shaped(frames, emitters, scale), emitters)
    _switch_on_and_off(samples, emitters, scale)
    samples *= phasors(_carrier_cycles(samples.shape[1], emitters, rng, scale))
    return samples


def _one_half_of_duplicates(emitters: NDArray) -> NDArray:
    """The chains that would put on our channel what the lower half of a 40 MHz duplicate does.

    The upper half is the same frame times j (19.3.11.12). Its image falls on ours, the two beat in
    the amplifier, and the modulator's centre lies at the upper edge of our channel.
    """
    emitters, halves = emitters.copy(), emitters[emitters["duplicate"]]
    halves["iq_image"] = -1j * (halves["iq_image"] - halves["iq_image_slope"] / (2 * _BAND_EDGE))
    halves["iq_image_slope"] *= -1j
    halves["compression"] *= 1.5
    halves["fifth_order"] *= 2.5
    emitters[emitters["duplicate"]] = halves
    return emitters


def _symbols(frame: Samples, scale: int) -> NDArray[np.intp]:
    """The ends and periods of an ideal frame's OFDM fields and symbols, as its guards show."""
    found = [(scale * FIELD_SAMPLES * count, scale * FFT_SIZE) for count in (1, 2)]
    while True:
        for period, guard in scale * np.array(_SYMBOL_SHAPES):
            start, length = found[-1][0], period + guard
            count = max(len(frame) - start, 0) // length
            symbols = frame[start : start + count * length].reshape(count, length)
            repeats = (symbols[:, :guard] == symbols[:, period:]).all(axis=1)
            if run := np.logical_and.accumulate(repeats).sum():
                found += [(start + length * n, period) for n in range(1, run + 1)]
                break
        else:
            is_ofdm = len(found) > 2
            return np.array(found if is_ofdm else [], np.intp).reshape(-1, 2).T


def _shaped(frames: Samples, emitters: NDArray, scale: int) -> Samples:
    """Each symbol shifted cyclically (19.3.9.3.2), and faded into the next (17.3.2.5)."""
    (ends, periods), length = _symbols(frames[0], scale), frames.shape[1]
    samples = np.zeros((len(frames), length + TAIL_SAMPLES), np.complex64)
    for shift in np.unique(emitters["shift_samples"]):
        rows = np.flatnonzero(emitters["shift_samples"] == shift)
        samples[rows, : length - shift] = frames[rows, shift:]
        for back in range(1, shift + 1):
            wrapped = np.ix_(rows, ends - periods + shift - back)
            samples[np.ix_(rows, ends - back)] = frames[wrapped]

    width = emitters["window_samples"]
    for step in range(min(TAIL_SAMPLES, int(np.ceil(width.max())))):
        faded = ends + step
        earlier = np.cos(np.pi / 2 * np.minimum((step + 1) / (width + 1), 1)) ** 2
        samples[:, faded] += earlier * (samples[:, faded - periods] - samples[:, faded])
    return samples


def _modulated_and_amplified(samples: Samples, emitters: NDArray) -> Samples:
    """The amplifier runs at twice the rate, so that its skirts do not fold back into the band."""
    length = samples.shape[1]
    size = scipy.fft.next_fast_len(length, real=True)
    frequency = scipy.fft.fftfreq(size).astype(np.float32)
    spectra = scipy.fft.fft(samples, size)
    mirrored = np.roll(spectra[:, ::-1], 1, axis=1).conj()
    mirrored *= emitters["iq_image"] + emitters["iq_image_slope"] / _BAND_EDGE * frequency
    spectra += mirrored
    leak_bin = np.where(emitters["duplicate"], size // 2, 0)
    spectra[np.arange(len(spectra))[:, None], leak_bin] += size * emitters["carrier_leak"]

    half_step = phasors(frequency / 2)
    between = scipy.fft.ifft(spectra * half_step, overwrite_x=True)
    on_time = scipy.fft.ifft(spectra, overwrite_x=True)
    spectra = scipy.fft.fft(_half_the_distortion(between, emitters), overwrite_x=True)
    spectra *= half_step.conj()
    on_time += _half_the_distortion(on_time, emitters)
    on_time += scipy.fft.ifft(spectra, overwrite_x=True)
    return on_time[:, :length]


def _half_the_distortion(samples: Samples, emitters: NDArray) -> Samples:
    drive = 10 ** (emitters["power_db"] / 10)
    power = samples * samples.conj()
    distortion = power * (emitters["fifth_order"] * drive**2 / 2)
    distortion += emitters["compression"] * drive / 2
    distortion *= power
    distortion *= samples
    return distortion


def _switch_on_and_off(samples: Samples, emitters: NDArray, scale: int) -> None:
    for name, narrow_decay_samples in _GAIN_DECAYS_SAMPLES.items():
        if emitters[name].any():
            decay_samples = scale * narrow_decay_samples
            early = samples[:, : _SETTLED_AFTER_DECAYS * decay_samples]
            left = np.exp(-np.arange(early.shape[1], dtype=np.float32) / decay_samples)
            early *= np.exp(np.log(10) / 20 * emitters[name] * left)
    n = np.arange(scale * FIELD_SAMPLES, dtype=np.float32)
    fall = np.exp(np.maximum(-(n + 1) / np.maximum(emitters["ramp_samples"], 1e-3), -30))
    samples[:, : len(n)] *= 1 - fall
    samples[:, -TAIL_SAMPLES:] *= fall[:, :TAIL_SAMPLES]


def _carrier_cycles(
    length: int, emitters: NDArray, rng: np.random.Generator, scale: int
) -> NDArray:
    """The synthesiser's phase. Its slow parts are straight between every few samples."""
    rate_hz = scale * SAMPLE_RATE_HZ
    step_s = _PHASE_STEP_SAMPLES / rate_hz
    count = length // _PHASE_STEP_SAMPLES + 2
    # A frame's chains follow each other and share a synthesiser.
    frame = np.cumsum(emitters["chain"] == 0) - 1
    noise = lowpass_noise(frame[-1] + 1, count, _PHASE_NOISE_CORNER_HZ * step_s, rng)[frame]
    knots = emitters["cfo_hz"] * step_s * np.arange(count)
    knots += emitters["phase_noise_deg"] / 360 * noise
    lines = np.stack([knots[:, :-1] - np.rint(knots[:, :-1]), np.diff(knots)], -1, dtype=np.float32)
    basis = np.vander(np.arange(_PHASE_STEP_SAMPLES) / _PHASE_STEP_SAMPLES, 2, increasing=True)
    cycles = (lines @ basis.T.astype(np.float32)).reshape(len(knots), -1)[:, :length]

    decay = emitters["transient_decay_samples"]
    settled = min(length, int(_SETTLED_AFTER_DECAYS * decay.max()))
    n = np.arange(settled, dtype=np.float32) - scale * LATE_WINDOW_START - 0.5
    ringing = np.sin(_RINGING_RAD_PER_SAMPLE / scale * (emitters["transient_crossing_samples"] - n))
    gained = np.cumsum(np.exp(-n / decay) * ringing, axis=1)
    cycles[:, :settled] += emitters["transient_hz"] / rate_hz * (gained - gained[:, -1:])
    return cycles
