"""`rffi_capture --channel 1 6 11` on 80 MS/s against the clock, and a collection of recordings.

Each time is that of the whole command, start-up included.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.signal
from commands import measure
from scenes import SAMPLE_COUNT, TUNED, UNTUNED

CAPTURE = [sys.executable, "-c", "from gnuradio.rffi.cli.capture import main; main()"]
RATE_HZ = 80e6
OFFSETS_HZ = (-25e6, 0, 25e6)
DURATION_S = 4
SCENES = ("idle", "busy", "full-54", "mixed rates and lengths")
RECORDINGS = 40


def as_words(samples: np.ndarray) -> np.ndarray:
    return np.rint(samples.astype(np.complex64).view(np.float32) * 2048).astype(np.int16)


def write_wide(name: str, path: Path) -> None:
    """Each of the three channels has traffic of its own."""
    wide = np.zeros(4 * SAMPLE_COUNT, np.complex64)
    for seed, offset_hz in enumerate(OFFSETS_HZ):
        narrow = (TUNED | UNTUNED)[name](np.random.default_rng(seed))[:SAMPLE_COUNT]
        turns = offset_hz / RATE_HZ * np.arange(len(wide))
        wide += scipy.signal.resample(narrow, len(wide)) * np.exp(2j * np.pi * turns)
    words = as_words(wide)
    with path.open("wb") as file:
        for _ in range(round(DURATION_S * RATE_HZ / len(wide))):
            words.tofile(file)
    with path.open("rb") as file:  # The disk is not what is timed.
        while file.read(1 << 24):
            pass


def count_rows(folder: Path) -> int:
    return sum(path.read_bytes().count(b"\n") - 1 for path in folder.glob("*.csv"))


def time_channels(name: str, folder: Path) -> str:
    write_wide(name, folder / "wide.cs16")
    tuning = ("--sample-rate", RATE_HZ, "--center-frequency", 2437e6, "--channel", 1, 6, 11)
    cost = measure(*CAPTURE, "--input", folder / "wide.cs16", "--output", folder / "data", *tuning)
    speeds = f"{DURATION_S / cost.wall_s:.2f} | {cost.cpu_s / DURATION_S:.2f}"
    return f"| {name} | {speeds} | {count_rows(folder / 'data'):,} |"


def time_collection(folder: Path) -> None:
    samples = TUNED["busy"](np.random.default_rng(0))
    paths = [folder / f"radio{number}.cs16" for number in range(RECORDINGS)]
    for path in paths:
        np.tile(as_words(samples), 3).tofile(path)
    print(f"\n{RECORDINGS} recordings of 0.3 s\n\n| Run | Seconds | CPU seconds |\n|---|---|---|")
    for name, jobs in [("--jobs 1", 1), ("--jobs 4", 4), ("the rerun", 4)]:
        options = ("--output", folder / f"data{jobs}", "--label", "{file}", "--jobs", jobs)
        cost = measure(*CAPTURE, "--input", *paths, *options)
        print(f"| {name} | {cost.wall_s:.1f} | {cost.cpu_s:.1f} |", flush=True)


def main() -> None:
    print("| On each channel | Times real time | Cores for real time | Rows |\n|---|---|---|---|")
    for name in sys.argv[1:] or SCENES:
        with TemporaryDirectory() as folder:
            print(time_channels(name, Path(folder)), flush=True)
    if not sys.argv[1:]:
        with TemporaryDirectory() as folder:
            time_collection(Path(folder))


if __name__ == "__main__":
    main()
