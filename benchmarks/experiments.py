"""The functions and the command of an experiment, in CPU time, against loading the dataset.

Arguments are numbers of frames: by default 10,000 and a million, which takes 8 GB of disk.
"""

import io
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from commands import CLASSIFY, measure
from sklearn.dummy import DummyClassifier

import rffi
import rffi.report.outputs  # imports are not timed
from rffi.report import figures
from rffi.simulate import Campaign, Fleet, Receiver, write_dataset

DEVICES, RECEIVERS = 100, 4


def simulate(folder: Path, frames: int) -> None:
    fleets = [Fleet(DEVICES, 41).under(receiver=Receiver.numbered(n)) for n in range(RECEIVERS)]
    each = frames // (DEVICES * RECEIVERS)
    write_dataset(folder, *(Campaign(fleet, each, place) for place, fleet in enumerate(fleets)))


def time_functions(folder: Path) -> dict[str, float]:
    cpu_s = {}

    def timed(name: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start_s = time.process_time()
        outcome = work(*arguments, **options)
        cpu_s[name] = time.process_time() - start_s
        return outcome

    timed("`load_dataset`", rffi.load_dataset, folder)
    dataset = timed("`load_dataset`, with `hardware`", rffi.load_dataset, folder, "hardware")
    for split in (rffi.ColumnSplit("receiver"), rffi.CaptureSplit(), rffi.RandomSplit()):
        timed(f"`{type(split).__name__}`", lambda split: list(split.split(dataset)), split)
    for name, options in (
        ("no cost", {"classifier": DummyClassifier(), "correct_receiver": False}),
        ("no cost, corrected", {"classifier": DummyClassifier()}),
        ("`gaussian`", {}),
    ):
        result = timed(f"`evaluate`, {name}", rffi.evaluate, dataset, split="receiver", **options)
        timed(f"`transfer_matrix`, {name}", rffi.transfer_matrix, dataset, "receiver", **options)
    model = timed("one `train`, for comparison", rffi.train, dataset)
    timed("one `predict`, for comparison", model.predict, dataset)
    timed("`save_result`, JSON", rffi.save_result, result, folder.with_name("result.json"))
    for draw in (figures.confusion_matrix, figures.accuracy_per_device, figures.cfo_per_device):
        figure = timed(f"`{draw.__name__}`", draw, result)
    timed("that figure as PDF", figure.savefig, io.BytesIO(), format="pdf")
    return cpu_s


def main() -> None:
    for frames in map(int, sys.argv[1:] or (10_000, 1_000_000)):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "data")
            simulate(folder, frames)
            command = measure(*CLASSIFY, folder, "--features", "hardware", "--split", "receiver")
            cpu_s = time_functions(folder)
        cpu_s[f"`evaluate --split receiver`, whole ({command.peak_mb:,.0f} MB)"] = command.cpu_s
        print(f"\n| {frames:,} simulated frames | CPU s | Times the loading |\n|---|--:|--:|")
        for name, seconds in cpu_s.items():
            print(f"| {name} | {seconds:.2f} | {seconds / cpu_s['`load_dataset`']:.2f} |")


if __name__ == "__main__":
    main()
