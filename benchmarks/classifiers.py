"""Our model beside an LDA and the example's CNN, on the same simulated frames. It needs PyTorch."""

import sys
import time
from pathlib import Path

import numpy as np

import rffi
from rffi.simulate import Fleet, Receiver

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from cnn import Cnn

DEVICES, TRAINING_FRAMES, TEST_FRAMES, SEED = 30, 100, 50, 2024
TRAINING = ((0, 0, 0), (1, 0, 0), (2, 0, 0))
"""Each capture's place, take and receiver."""
TESTS = {"Nothing moved": (0, 1, 0), "Moved": (3, 0, 0), "Moved, new receiver": (4, 0, 1)}


def heard(captures: list[tuple[int, int, int]], frames: int) -> rffi.Dataset:
    preambles, labels, ids = [], [], []
    for place, take, receiver in captures:
        fleet = Fleet(DEVICES, SEED).under(receiver=Receiver.numbered(receiver))
        preambles += [fleet.preambles(d, frames, place=place, take=take) for d in range(DEVICES)]
        labels += np.repeat(fleet.addresses, frames).tolist()
        ids += [fleet.capture_id(place, take)] * DEVICES * frames
    return rffi.Dataset.from_arrays(np.concatenate(preambles), labels, capture_id=ids)


def main() -> None:
    training = heard(list(TRAINING), TRAINING_FRAMES)
    test = heard(list(TESTS.values()), TEST_FRAMES)
    print(f"| Method | {' | '.join(TESTS)} | CPU s |\n|---|--:|--:|--:|--:|")
    for features, classifier in (
        ("hardware", "gaussian"),
        ("hardware", "lda"),
        ("raw", Cnn()),
        ("equalised", Cnn(paths=1)),
    ):
        for correct in (True, False):
            start_s = time.process_time()
            result = rffi.evaluate(
                training, features, test=test, classifier=classifier, correct_receiver=correct
            )
            decisions = result.decisions
            is_right = decisions["label"] == decisions["best_match"]
            accuracies = is_right.groupby(decisions["row"] // (DEVICES * TEST_FRAMES)).mean()
            cells = [*map("{:.1%}".format, accuracies), f"{time.process_time() - start_s:.1f}"]
            print(f"| {result.method.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
