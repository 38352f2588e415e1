"""`evaluate --split day` on simulated files in WiSig's layout: accuracy, and time and memory.

python benchmarks/public_sets.py [--fleets N] [--windows N]
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import CLASSIFY, Cost, measure

from rffi.simulate import MAKES, Fleet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from field_sets import DAYS, RECEIVERS, TRANSMITTERS, save_pickle, wisig_compact

SIMULATED_FRAMES = 40
FURTHER_NOISE = 0.03  # of the RMS


def write(path: Path, make: str, seed: int, receivers: int, frames: int) -> None:
    """Frames past the simulated ones repeat those, each at a new phase and with further noise."""
    fleet, rng = Fleet(len(TRANSMITTERS), seed, makes=(MAKES[make],)), np.random.default_rng(seed)
    content = wisig_compact(fleet, receivers, len(DAYS), SIMULATED_FRAMES)
    cells = (cell for by_receiver in content["data"] for by_day in by_receiver for cell in by_day)
    for cell in cells if frames > SIMULATED_FRAMES else ():
        windows = np.resize(cell[0], (frames, 256, 2))
        windows.view(complex)[:] *= np.exp(2j * np.pi * rng.random((frames, 1, 1)))
        windows += FURTHER_NOISE * cell[0].std() * rng.standard_normal(windows.shape, np.float32)
        cell[0] = windows
    save_pickle(path, content)


def evaluate(*layout: object) -> tuple[float, Cost, float]:
    """The accuracy, the command's cost, and the file's megabytes."""
    with TemporaryDirectory() as folder:
        path, result = Path(folder) / "ManySig.pkl", Path(folder) / "result.json"
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's.
            pool.submit(write, path, *layout).result()
        cost = measure(*CLASSIFY, "evaluate", path, "--split", "day", "--json", result)
        accuracy = json.loads(result.read_text())["results"][0]["accuracy"]
        return accuracy, cost, path.stat().st_size / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fleets", type=int, default=5, help="of each make")
    parser.add_argument("--windows", type=int, default=576_000, help="in the large file, or 0")
    options = parser.parse_args()
    for make in ("esp32", "no-transient") if options.fleets else ():
        scores = [evaluate(make, seed, 4, SIMULATED_FRAMES)[0] for seed in range(options.fleets)]
        print(f"{make}: mean {np.mean(scores):.1%};", *(f"{score:.1%}" for score in scores))
    if options.windows:
        frames = options.windows // (len(TRANSMITTERS) * len(RECEIVERS) * len(DAYS))
        accuracy, cost, size_mb = evaluate("esp32", 0, len(RECEIVERS), frames)
        print(
            f"{options.windows:,} windows, {size_mb:,.0f} MB: {accuracy:.1%} in {cost.wall_s:.0f} s"
            f" ({cost.cpu_s:.0f} s of CPU), at {cost.peak_mb / size_mb:.2f} of its size in memory"
        )


if __name__ == "__main__":
    main()
