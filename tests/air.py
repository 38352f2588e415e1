"""Scenes for the receiver, and a way to run it on them."""

import tempfile
from dataclasses import dataclass

import numpy as np
import scipy.signal

from gnuradio import blocks, gr, rffi
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate.dsss import dsss_frame
from rffi.simulate.formats import FORMATS, rate_named
from rffi.simulate.mac import data_frame, with_fcs

ADDRESS = "24:d7:eb:00:00:01"


@dataclass
class Reception:
    frames: np.ndarray
    counters: dict

    @property
    def outcomes(self):
        return [rffi.FRAME_OUTCOMES[code] for code in self.frames["outcome"]]

    @property
    def good(self):
        return self.frames[self.frames["outcome"] == rffi.FRAME_OUTCOMES.index("decoded")]

    @property
    def payloads(self):
        return [frame["mpdu"][: frame["mpdu_bytes"]].tobytes() for frame in self.good]


def receive(samples, *, source=None, max_items=10_000_000, **options):
    """Run the receiver over the samples, or over another source."""
    item_size = rffi.frame_dtype.itemsize
    with tempfile.NamedTemporaryFile() as recording, tempfile.NamedTemporaryFile() as items:
        if source is None:
            np.asarray(samples, np.complex64).tofile(recording.name)
            source = blocks.file_source(gr.sizeof_gr_complex, recording.name)
        graph = gr.top_block()
        receiver = rffi.receiver(**options)
        sink = blocks.file_sink(item_size, items.name)
        graph.connect(source, receiver, sink)
        graph.run(max_items)
        sink.close()
        return Reception(np.fromfile(items.name, rffi.frame_dtype), receiver.counters())


def receive_wide(samples, width, primary, max_items=10_000_000, **options):
    """Samples at `width` times 20 MS/s, with the receiver on the n-th channel from the lowest."""
    if width == 1:
        return receive(samples, max_items=max_items, **options)
    rate_hz, offset_hz = width * SAMPLE_RATE_HZ, ((width - 1) / 2 - primary) * SAMPLE_RATE_HZ
    with tempfile.NamedTemporaryFile() as recording, tempfile.NamedTemporaryFile() as items:
        np.pad(samples, (0, 48 * width)).astype(np.complex64).tofile(recording.name)
        source = blocks.file_source(gr.sizeof_gr_complex, recording.name)
        graph = gr.top_block()
        receiver = rffi.receiver(wide_rate_hz=rate_hz, wide_offset_hz=offset_hz, **options)
        sink = blocks.file_sink(rffi.frame_dtype.itemsize, items.name)
        graph.connect(source, rffi.tuner(rate_hz, 5e9 + offset_hz, 5e9), receiver, sink)
        graph.connect(source, (receiver, 1))
        graph.run(max_items)
        sink.close()
        return Reception(np.fromfile(items.name, rffi.frame_dtype), receiver.counters())


def mpdu(rng, length_bytes, address=ADDRESS):
    """A data frame, or an ACK where the length allows no more."""
    if length_bytes < 28:
        return with_fcs(b"\xd4\x00" + rng.bytes(length_bytes - 6))
    return data_frame(address, length_bytes, rng)


def modulate(psdu, mode, rng):
    """`mode` is a rate in Mb/s, or a name such as "mcs7", "he11-80mhz" or "5.5-short".

    The two chains of an STBC frame are heard on one antenna.
    """
    if (rate := str(mode).removesuffix("-short")) in FORMATS["dsss"].rates:
        return dsss_frame(psdu, float(rate), short_preamble=rate != str(mode))
    [burst] = rate_named(str(mode)).modulate([[psdu]], rng.integers(1, 128))
    return burst if burst.ndim == 1 else np.array([0.8, 0.6j], np.complex64) @ burst


def traffic(rng, mode, length_bytes, count):
    """The PSDUs and their bursts."""
    psdus = [mpdu(rng, length_bytes) for _ in range(count)]
    return psdus, [modulate(psdu, mode, rng) for psdu in psdus]


def line_up(bursts, gap_samples):
    """The bursts, each after a gap and with one more at the end, and where each starts."""
    gap = np.zeros(gap_samples, np.complex64)
    samples = np.concatenate([part for burst in bursts for part in (gap, burst)] + [gap])
    lengths = np.array([len(burst) for burst in bursts])
    return samples, np.cumsum(lengths + gap_samples) - lengths


def noise(rng, count, snr_db):
    """White noise that gives a burst of unit power this SNR."""
    values = rng.standard_normal(2 * count, dtype=np.float32).view(np.complex64)
    return values * np.float32(10 ** (-snr_db / 20) / np.sqrt(2))


def noisy(rng, samples, snr_db):
    return (samples + noise(rng, len(samples), snr_db)).astype(np.complex64)


def tone(count, frequency_hz):
    return np.exp(2j * np.pi * frequency_hz / SAMPLE_RATE_HZ * np.arange(count))


def shifted(samples, cfo_hz):
    return samples * tone(len(samples), cfo_hz)


def with_clock_error(samples, ppm):
    """As sent by a radio whose clock is fast by about `ppm`; at least 10,000 samples."""
    return scipy.signal.resample(samples, round(len(samples) / (1 + ppm * 1e-6)))


def read_cs16(path):
    return (np.fromfile(path, np.int16) / np.float32(32768)).view(np.complex64)
