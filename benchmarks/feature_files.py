"""Read, `paper` features, published Kalman and Parquet output, against a bare pandas.read_csv."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import CLASSIFY, measure, simulate

SIZES = [(12, 1000), (123, 100), (123, 1000), (123, 10_000)]
RUNS = 3
BARE_READ = "import glob, sys, pandas\nfor f in glob.glob(sys.argv[1] + '/*'): pandas.read_csv(f)"


def main() -> None:
    print("| Size | `read_csv`, s | `features`, s | Ratio | CPU s | Peak MB | `evaluate`, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for devices, frames in SIZES:
        with TemporaryDirectory() as scratch:
            data, output = Path(scratch, "data"), Path(scratch, "features.parquet")
            simulate(data, devices, frames)
            options = ["--features", "paper", "--kalman", "published", "--output", output]
            bare = min(measure(sys.executable, "-c", BARE_READ, data) for _ in range(RUNS))
            ours = min(measure(*CLASSIFY, "features", data, *options) for _ in range(RUNS))
            evaluation = measure(*CLASSIFY, data)
        print(
            f"| {devices} x {frames} | {bare.wall_s:.2f} | {ours.wall_s:.2f} "
            f"| {ours.wall_s / bare.wall_s:.2f} | {ours.cpu_s:.2f} | {ours.peak_mb:.0f} "
            f"| {evaluation.wall_s:.1f} |"
        )
    print(f"\n`rffi_classify --help`: {measure(*CLASSIFY, '--help').wall_s:.2f} s")


if __name__ == "__main__":
    main()
