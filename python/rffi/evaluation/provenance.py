"""What it takes to make a result again."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pandas as pd

import rffi
from rffi.dataset.dataset import Dataset

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Input:
    role: str
    """`dataset` or `test`."""
    frames: int
    sha256: str
    """Of the labels and some samples of every frame, or else its features, wherever they lie."""
    files: list[str]


@dataclass(frozen=True)
class Provenance:
    version: str
    command: str
    seed: int
    libraries: dict[str, str]
    inputs: list[Input]

    def __str__(self) -> str:
        inputs = "; ".join(
            f"{i.role}: {i.frames:,} frames, SHA-256 {i.sha256}" for i in self.inputs
        )
        return f"gr-rffi {self.version}, seed {self.seed}: {self.command} ({inputs})"


def provenance_of(command: str, seed: int, dataset: Dataset, test: Dataset | None) -> Provenance:
    inputs = [
        Input(role, len(frames), _digest(frames), frames.table["file"].unique().tolist())
        for role, frames in (("dataset", dataset), ("test", test))
        if frames is not None
    ]
    libraries = {name: version(name) for name in _LIBRARIES}
    return Provenance(rffi.__version__, command, seed, libraries, inputs)


def _digest(dataset: Dataset) -> str:
    codes, labels = pd.factorize(dataset.table["label"])
    arrays = [codes.astype("<i8"), dataset.landmarks]
    if np.isnan(dataset.landmarks[:, 0]).any():  # Some rows have no samples.
        arrays += [features.to_numpy() for features in dataset.features.values()]
    digest = hashlib.sha256("\n".join(labels).encode(errors="replace"))
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
