"""Samples per CPU-second of `receiver` and `rffi_capture`, as multiples of the stock detector.

Arguments, if any, name the scenes to run.
"""

import contextlib
import io
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import measure
from scenes import TUNED, UNTUNED, WIDE, Scene
from threadpoolctl import threadpool_limits

from gnuradio import blocks, gr, rffi
from gnuradio.rffi.cli.capture import main as capture_main

FILE_SAMPLES = 60_000_000
UNTUNED_FILE_SAMPLES = 30_000_000
STOCK_SAMPLES = 20_000_000
"""From the file's start. The stock detector is slow, and does the same work on every sample."""
RUNS = 3
WIDE_OPTIONS = "--sample-rate", "80e6", "--center-frequency", "5210e6", "--channel", "36"


@threadpool_limits.wrap(1, "blas")  # as the commands arrange before they import NumPy
def cpu_seconds(work: Callable[[], object]) -> float:
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def best_seconds(timed: Callable[[], float]) -> float:
    return min(timed() for _ in range(RUNS))


def stock_detector(recording: Path) -> float:
    """The usual autocorrelation front end, of stock blocks with default buffers."""
    graph = gr.top_block()
    source = blocks.file_source(gr.sizeof_gr_complex, str(recording), False, 0, STOCK_SAMPLES)
    product, ratio = blocks.multiply_cc(), blocks.divide_ff()
    graph.connect(source, blocks.delay(gr.sizeof_gr_complex, 16), blocks.conjugate_cc(), product)
    graph.connect(source, (product, 1))
    graph.connect(product, blocks.moving_average_cc(48, 1), blocks.complex_to_mag(), ratio)
    graph.connect(
        source, blocks.complex_to_mag_squared(), blocks.moving_average_ff(64, 1), (ratio, 1)
    )
    graph.connect(ratio, blocks.null_sink(gr.sizeof_float))
    return cpu_seconds(graph.run)


def stock_speed(recording: Path) -> float:
    """In MS per CPU-second."""
    return STOCK_SAMPLES / 1e6 / best_seconds(lambda: stock_detector(recording))


def receiver_alone(recording: Path, counters: dict[str, int], is_wide: bool) -> float:
    graph, source = gr.top_block(), blocks.file_source(gr.sizeof_gr_complex, str(recording))
    if is_wide:
        receiver = rffi.receiver(wide_rate_hz=80e6, wide_offset_hz=30e6)
        graph.connect(source, rffi.tuner(80e6, 5210e6, 5180e6), receiver)
        graph.connect(source, (receiver, 1))
    else:
        receiver = rffi.receiver()
        graph.connect(source, receiver)
    graph.connect(receiver, blocks.null_sink(rffi.frame_dtype.itemsize))
    seconds = cpu_seconds(graph.run)
    counters.update(receiver.counters())
    return seconds


def capture(recording: Path, *options: str) -> float:
    """The whole command, but in this process, so that imports are paid for only once."""
    quiet, arguments = io.StringIO(), ["--input", str(recording), *options]
    with (
        TemporaryDirectory() as folder,
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        return cpu_seconds(lambda: capture_main([*arguments, "--output", folder]))


def write_recording(scene: Scene, recording: Path, sample_count: int = FILE_SAMPLES) -> int:
    samples = scene(np.random.default_rng(0)).astype(np.complex64)
    repeats = sample_count // len(samples)
    with recording.open("wb") as file:
        for _ in range(repeats):
            samples.tofile(file)
    return repeats * len(samples)


def row(name: str, scene: Scene, recording: Path) -> str:
    sample_count = FILE_SAMPLES if name in TUNED else UNTUNED_FILE_SAMPLES
    megasamples = write_recording(scene, recording, sample_count) / 1e6
    counters: dict[str, int] = {}

    def speed(timed: Callable[[], float]) -> float:
        return megasamples / best_seconds(timed)

    stock = stock_speed(recording)
    alone = partial(receiver_alone, recording, counters, name in WIDE)
    speeds = [speed(alone), speed(partial(capture, recording, *WIDE_OPTIONS * (name in WIDE)))]
    cells = [f"{value / stock:.1f}x ({value:.0f})" for value in speeds]
    if name in TUNED and "AVX3" in rffi.limit_simd():
        rffi.limit_simd("AVX2")
        cells.append(f"{speed(alone) / stock:.1f}x")
        rffi.limit_simd()
    else:
        cells.append("")
    decoded = f"{counters['decoded']} of {counters['bursts']}"
    return f"| {name} | {stock:.0f} | {' | '.join(cells)} | {decoded} |"


def peak_memory_mb(recording: Path) -> float:
    write_recording(TUNED["busy"], recording)
    command = [sys.executable, "-c", "from gnuradio.rffi.cli.capture import main; main()"]
    return measure(*command, "--input", recording, "--output", recording.parent / "data").peak_mb


def main() -> None:
    scenes = TUNED | UNTUNED | WIDE
    with TemporaryDirectory() as folder:
        recording = Path(folder) / "air.cf32"
        # First, because a child's peak memory starts from its parent's.
        memory_mb = peak_memory_mb(recording)
        capture(recording)  # for its imports
        print(f"Instruction set: {rffi.limit_simd()}. In brackets: MS per CPU-second.\n")
        print("| Scene | Stock | `receiver` | `rffi_capture` | `receiver`, AVX2 only | Decoded |")
        print("|---|--:|--:|--:|--:|--:|")
        for name in sys.argv[1:] or scenes:
            print(row(name, scenes[name], recording), flush=True)
    print(f"\nPeak memory of `rffi_capture` on `busy`: at most {memory_mb:.0f} MB.")


if __name__ == "__main__":
    main()
