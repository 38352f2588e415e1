"""What arrays, channel estimates and many small files cost, against loading the same CSV files.

python benchmarks/datasets.py [--frames N ...] [--files N ...]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.io
from commands import CLASSIFY, measure, simulate

import rffi
from rffi.address import format_address
from rffi.dataset.file_names import device_file_name
from rffi.features import SAMPLE_SETS

DEVICES = 100
LOAD = "import sys, rffi; rffi.load_dataset(sys.argv[1])"
RISE = """
import re, sys
from rffi import load_dataset
def peak_kb(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before_kb = peak_kb()
load_dataset(sys.argv[1])
print(peak_kb() - before_kb)
"""
BARE_READ = "import glob, sys, pandas\nfor f in glob.glob(sys.argv[1] + '/*'): pandas.read_csv(f)"


def seconds(work: Callable[[], object]) -> np.ndarray:
    """Of the wall clock, and of the CPU."""
    start = np.array([time.perf_counter(), time.process_time()])
    work()
    return [time.perf_counter(), time.process_time()] - start


def functions(scratch: Path, frames: int) -> None:
    simulate(scratch / "csv", DEVICES, frames // DEVICES)
    peak_mb = int(subprocess.check_output([sys.executable, "-c", RISE, scratch / "csv"])) / 1024
    dataset = rffi.load_dataset(scratch / "csv")
    preambles, labels = dataset.preambles, dataset.table["label"].to_numpy(str)
    size_bytes = preambles.nbytes + dataset.landmarks.nbytes
    size_mb = (size_bytes + dataset.table.memory_usage(deep=True).sum()) / 2**20
    np.savez(scratch / "a.npz", preambles=preambles, labels=labels)
    scipy.io.savemat(scratch / "a.mat", {"preambles": preambles, "labels": labels})
    works = {
        "load .npz": partial(rffi.load_dataset, scratch / "a.npz"),
        "load .mat": partial(rffi.load_dataset, scratch / "a.mat"),
        "from_arrays": partial(rffi.Dataset.from_arrays, preambles, labels, day=1),
        "channel_estimates": partial(rffi.channel_estimates, preambles),
    } | {name: partial(rffi.feature_set(name).transform, preambles) for name in SAMPLE_SETS}
    rffi.channel_estimates(preambles[:1])  # makes the model's tables
    csv = seconds(partial(rffi.load_dataset, scratch / "csv"))
    print(f"\n{frames:,} frames load from CSV in {csv[0]:.2f} s, {csv[1]:.2f} s of CPU.")
    print(f"The peak rose by {peak_mb:,.0f} MB, for a result of {size_mb:,.0f} MB.\n")
    print("| Function | Time over CSV's | CPU over CSV's |\n|---|--:|--:|")
    for name, work in works.items():
        print("| {} | {:.2f} | {:.2f} |".format(name, *seconds(work) / csv), flush=True)


def small_files(scratch: Path, count: int) -> None:
    """One row each, as phones and floods leave them, beside some radios that can be enrolled."""
    folder = scratch / "csv"
    simulate(folder, 10, 50)
    simulate(scratch / "rows", 1, count)
    with next((scratch / "rows").iterdir()).open("rb") as rows:
        header = next(rows)
        for number, row in enumerate(rows):
            address = format_address(0x060000000000 + number)
            row = row.replace(row.split(b",")[1], address.encode())
            (folder / device_file_name(address)).write_bytes(header + row)
    costs = {
        "pandas.read_csv": measure(sys.executable, "-c", BARE_READ, folder),
        "load_dataset": measure(sys.executable, "-c", LOAD, folder),
        "train": measure(*CLASSIFY, "train", folder, "--output", scratch / "fleet.model"),
    }
    print(f"\n| {count:,} one-row files | CPU s | Peak MB |\n|---|--:|--:|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.cpu_s:.1f} | {cost.peak_mb:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="*", default=[10_000, 1_000_000])
    parser.add_argument("--files", type=int, nargs="*", default=[20_000])
    options = parser.parse_args()
    # Commands come first, since a child's peak memory starts from its parent's.
    for part, sizes in ((small_files, options.files), (functions, options.frames)):
        for size in sizes:
            with TemporaryDirectory() as scratch:
                part(Path(scratch), size)


if __name__ == "__main__":
    main()
