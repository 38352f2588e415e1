"""Timing a whole command, start-up included."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

CLASSIFY = [sys.executable, "-c", "from rffi.cli.classify import main; main()"]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process. rffi_classify works on threads, so that is its whole tree."""


def measure(*command: object) -> Cost:
    start_s = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(
        time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def simulate(folder: object, devices: int, frames: int) -> None:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    program = [sys.executable, "-c", "from rffi.cli.simulate import main; main()"]
    measure(*program, "dataset", folder, "--devices", devices, "--frames", frames, "--late-window")
