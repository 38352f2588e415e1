"""A small convolutional network on the preambles' samples, tested on the same folds as our model.

It needs PyTorch, which the extra `cnn` installs:

    python examples/cnn.py DATASET... [--split receiver]
"""

import argparse

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from torch import nn

import rffi

BATCH_FRAMES = 64
SNR_RANGE_DB = (20.0, 40.0)


class Cnn(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of rows of I and Q in turn, so that `rffi.evaluate` can take it.

    Training frames pass through a random channel of so many `paths`. One path only turns the phase.
    """

    def __init__(self, steps: int = 2500, paths: int = 8, random_state: int | None = None) -> None:
        self.steps = steps
        self.paths = paths
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: NDArray) -> "Cnn":
        torch.manual_seed(self.random_state or 0)
        self.classes_, codes = np.unique(y, return_inverse=True)
        frames, codes = as_complex(X), torch.tensor(codes)
        self.network_ = network(frames.shape[1], len(self.classes_))
        optimiser = torch.optim.AdamW(self.network_.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=self.steps)
        for batch in torch.randint(len(frames), (self.steps, BATCH_FRAMES)):
            logits = self.network_(as_channels(augmented(frames[batch], self.paths)))
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, codes[batch]).backward()
            optimiser.step()
            schedule.step()
        self.network_.eval()
        return self

    @torch.no_grad()
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        logits = [self.network_(as_channels(batch)) for batch in as_complex(X).split(1024)]
        return torch.cat(logits).softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> NDArray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def network(samples: int, classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((4, 16), (16, 32), (32, 32), (32, 32)):
        convolution = nn.Conv1d(inputs, outputs, kernel_size=5, stride=2, padding=2)
        layers += [convolution, nn.BatchNorm1d(outputs), nn.ReLU()]
        samples = (samples + 1) // 2
    dense = nn.Linear(32 * samples, 128), nn.BatchNorm1d(128), nn.ReLU(), nn.Linear(128, classes)
    return nn.Sequential(*layers, nn.Flatten(), *dense)


def augmented(frames: torch.Tensor, paths: int) -> torch.Tensor:
    """Each frame through a new channel and noise. Its CFO stays, as part of the fingerprint."""
    count, samples = frames.shape
    decay = torch.exp(-torch.arange(paths) / (0.5 + 3 * torch.rand(count, 1)))
    echoes = decay * torch.randn(count, paths, dtype=frames.dtype)
    spectra = torch.fft.fft(frames, 2 * samples) * torch.fft.fft(echoes, 2 * samples)
    frames = at_unit_power(torch.fft.ifft(spectra)[:, :samples])
    snr_db = torch.empty(count, 1).uniform_(*SNR_RANGE_DB)
    return frames + 10 ** (-snr_db / 20) * torch.randn_like(frames)


def as_complex(rows: ArrayLike) -> torch.Tensor:
    return torch.tensor(np.ascontiguousarray(rows, np.float32).view(np.complex64))


def as_channels(frames: torch.Tensor) -> torch.Tensor:
    """I and Q, and each sample's turn against the one 64 before, in which the channel cancels."""
    frames = at_unit_power(frames)
    turns = frames * frames.roll(64, dims=1).conj()
    return torch.stack([frames.real, frames.imag, turns.real, turns.imag], dim=1)


def at_unit_power(frames: torch.Tensor) -> torch.Tensor:
    return frames * (frames.real**2 + frames.imag**2).mean(dim=1, keepdim=True).rsqrt()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", metavar="DATASET", nargs="+")
    parser.add_argument("--split", help="as for rffi_classify evaluate")
    parser.add_argument("--steps", type=int, default=Cnn().steps, help="of training, in each fold")
    options = parser.parse_args()
    try:
        dataset = rffi.load_dataset(options.paths, ["hardware", "raw", "equalised"])
        print(rffi.evaluate(dataset, "hardware", split=options.split))
        for features, paths in (("raw", 8), ("equalised", 1)):
            cnn = Cnn(options.steps, paths)
            print(rffi.evaluate(dataset, features, classifier=cnn, split=options.split))
    except rffi.RffiError as error:
        raise SystemExit(f"cnn.py: {error}") from None


if __name__ == "__main__":
    main()
