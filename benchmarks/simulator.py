"""CPU time of the simulator, against NumPy drawing and storing as many samples of noise."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rffi.preamble import WINDOW_SAMPLES
from rffi.simulate import FIELD_TRAFFIC, Campaign, Fleet, Traffic, write_dataset, write_recording

FLEET = Fleet(123)
NOISE_SAMPLES = 1 << 22


def bare_noise(folder: Path) -> int:
    np.random.default_rng(0).standard_normal(2 * NOISE_SAMPLES, np.float32).tofile(folder / "noise")
    return NOISE_SAMPLES


def preambles(folder: Path) -> int:
    return sum(FLEET.preambles(device, 1000).size for device in range(FLEET.device_count))


def dataset(folder: Path) -> int:
    campaign = Campaign(FLEET, 1000)
    write_dataset(folder, campaign, jobs=1)
    return campaign.frame_count * WINDOW_SAMPLES


def recording(traffic: Traffic) -> Callable[[Path], int]:
    return lambda folder: write_recording(folder / "air.cf32", Campaign(FLEET, 40), traffic)


def measure(job: Callable[[Path], int]) -> tuple[float, float]:
    """CPU seconds, and samples per CPU-second."""
    with TemporaryDirectory() as folder:
        start_s = time.process_time()
        sample_count = job(Path(folder))
        cpu_s = time.process_time() - start_s
    return cpu_s, sample_count / cpu_s


def main() -> None:
    jobs = {
        "123 x 1000 preambles in memory": preambles,
        "the same as a CSV dataset, with features": dataset,
        "recording, 128 B at 6 Mb/s": recording(Traffic()),
        "recording, 100 to 500 B at 6 to 24 Mb/s": recording(FIELD_TRAFFIC),
        "recording, 1500 B at 54 Mb/s and MCS 7": recording(Traffic(["54", "mcs7"], 1500)),
    }
    _, noise_rate = measure(bare_noise)
    print("| Job | CPU-seconds | MS per CPU-second | Cost of a sample, bare noise = 1 |")
    print("|---|---|---|---|")
    for name, job in jobs.items():
        cpu_s, rate = measure(job)
        print(f"| {name} | {cpu_s:.1f} | {rate / 1e6:.1f} | {noise_rate / rate:.1f} |")


if __name__ == "__main__":
    main()
