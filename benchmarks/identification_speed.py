"""CPU time of the hardware features, `train`, `predict` and the `identifier` block."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import CLASSIFY, measure, simulate

from gnuradio import blocks, gr, rffi
from rffi import feature_set
from rffi.simulate import Fleet

DEVICES, FRAMES = 123, 1000
LIVE_FRAMES = 20_000
READ_CSV = "import glob, sys, pandas; [len(pandas.read_csv(f)) for f in glob.glob(sys.argv[1])]"


def cpu_s(job: Callable[[], object]) -> float:
    start_s = time.process_time()
    job()
    return time.process_time() - start_s


def block_cpu_s(folder: Path, frames_per_decision: int) -> float:
    """With a verdict file, and a listener on the message port."""
    source = blocks.file_source(rffi.frame_dtype.itemsize, str(folder / "frames"))
    verdicts = folder / f"verdicts-{frames_per_decision}.csv"
    identifier = rffi.identifier(folder / "model", frames_per_decision, verdicts)
    graph = gr.top_block()
    graph.connect(source, identifier)
    graph.msg_connect(identifier, "verdicts", blocks.message_debug(), "store")
    seconds = cpu_s(graph.run)
    identifier.raise_error()
    return seconds


def moved_frames() -> np.ndarray:
    fleet, each = Fleet(DEVICES), LIVE_FRAMES // DEVICES + 1
    preambles = np.stack([fleet.preambles(d, each, place=1) for d in range(DEVICES)], axis=1)
    addresses = [int(address.replace(":", ""), 16) for address in fleet.addresses]
    frames = np.zeros(LIVE_FRAMES, rffi.frame_dtype)
    frames["preamble"] = preambles.reshape(each * DEVICES, -1)[:LIVE_FRAMES]
    frames["transmitter_address"] = np.resize(addresses, LIVE_FRAMES)
    frames["selected"] = True
    return frames


def time_commands(folder: Path) -> None:
    simulate(folder / "data", DEVICES, FRAMES)
    data, model = folder / "data", folder / "model"
    costs = {
        "`pandas.read_csv` of each file": measure(sys.executable, "-c", READ_CSV, data / "*.csv"),
        "`train`": measure(*CLASSIFY, "train", data, "--output", model),
        "`predict`": measure(*CLASSIFY, "predict", model, data, "--output", folder / "out.csv"),
    }
    bare_s = next(iter(costs.values())).wall_s
    print(f"| {DEVICES} x {FRAMES} rows | Wall (s) | CPU (s) | Peak (MB) | Against `read_csv` |")
    print("|---|--:|--:|--:|--:|")
    for name, (wall_s, used_s, peak_mb) in costs.items():
        print(f"| {name} | {wall_s:.1f} | {used_s:.1f} | {peak_mb:.0f} | {wall_s / bare_s:.2f} |")
    print(f"\nThe model takes {model.stat().st_size / 1e6:.1f} MB.\n")


def time_frames(folder: Path) -> None:
    frames = moved_frames()
    frames.tofile(folder / "frames")
    preambles = frames["preamble"].copy()
    seconds = {}
    for name in ("paper", "hardware", "placement"):
        transform = feature_set(name).transform
        transform(preambles[:1])
        seconds[f"`{name}` features"] = cpu_s(lambda transform=transform: transform(preambles))
    for count in (1, 4):
        seconds[f"`identifier`, frames per decision: {count}"] = block_cpu_s(folder, count)
    print("| Job | Frames per CPU-second |\n|---|--:|")
    for name, used_s in seconds.items():
        print(f"| {name} | {LIVE_FRAMES / used_s:,.0f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        time_commands(Path(scratch))
        time_frames(Path(scratch))
