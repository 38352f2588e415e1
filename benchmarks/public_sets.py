"""`evaluate --split day` on simulated files in WiSig's layout: accuracy, and time and memory.

python benchmarks/public_sets.py [--fleets N] [--windows N]
"""

import argparse
import json
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import CLASSIFY, measure

import rffi
from rffi.simulate import MAKES, Fleet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from field_sets import DAYS, RECEIVERS, TRANSMITTERS, save_pickle, wisig_compact

SIMULATED_FRAMES = 40
FURTHER_NOISE = 0.03  # of the RMS


def accuracy(folder: Path, make: str, seed: int) -> float:
    fleet = Fleet(len(TRANSMITTERS), seed, makes=(MAKES[make],))
    path = save_pickle(folder / "small.pkl", wisig_compact(fleet, 3, 3, SIMULATED_FRAMES))
    return rffi.evaluate(rffi.load_dataset(path), split="day").accuracy


def write_large(path: Path, windows: int) -> None:
    """Frames past the simulated ones repeat those, each at a new phase and with further noise."""
    rng = np.random.default_rng(0)
    content = wisig_compact(Fleet(len(TRANSMITTERS)), len(RECEIVERS), len(DAYS), SIMULATED_FRAMES)
    cells = [cell for by_receiver in content["data"] for by_day in by_receiver for cell in by_day]
    for cell in cells:
        pairs = np.resize(cell[0], (windows // len(cells), 256, 2))
        pairs.view(complex)[:] *= np.exp(2j * np.pi * rng.random((len(pairs), 1, 1)))
        pairs += FURTHER_NOISE * cell[0].std() * rng.standard_normal(pairs.shape, np.float32)
        cell[0] = pairs
    save_pickle(path, content)


def time_large(folder: Path, windows: int) -> None:
    path, result = folder / "ManySig.pkl", folder / "result.json"
    with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's.
        pool.submit(write_large, path, windows).result()
    cost = measure(*CLASSIFY, "evaluate", path, "--split", "day", "--json", result)
    score = json.loads(result.read_text())["results"][0]["accuracy"]
    size_mb = path.stat().st_size / 2**20
    print(f"{windows:,} windows, {size_mb:,.0f} MB: {score:.1%} in {cost.wall_s:.0f} s")
    print(f"{cost.cpu_s:.0f} s of CPU, and {cost.peak_mb / size_mb:.2f} of its size in memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fleets", type=int, default=6, help="of each make")
    parser.add_argument("--windows", type=int, default=576_000, help="in the large file, or 0")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # that the split holds out no receiver
    with TemporaryDirectory() as folder:
        if options.windows:
            time_large(Path(folder), options.windows)
        for make in ("esp32", "no-transient") if options.fleets else ():
            scores = [accuracy(Path(folder), make, seed) for seed in range(options.fleets)]
            print(f"{make}: mean {np.mean(scores):.1%};", *(f"{s:.1%}" for s in scores), flush=True)


if __name__ == "__main__":
    main()
