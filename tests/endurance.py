"""Long checks of `rffi_capture`, outside the quick suite.

./run python tests/endurance.py kills [KILLS]
./run python tests/endurance.py soak [SECONDS]
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import stand_in_radios
from captures import capture, device_files, finish, record_scene, records, start, wait_until
from rffi.address import format_address

ADDRESSES = [format_address(0x24D7EB000000 + n) for n in range(123)]


def kill_repeatedly(scratch, kills, frames=10_000):
    """Kill replays of one recording at random moments. Returns how many were cut short midway.

    What is on disk is always the start of what an undisturbed run writes, and grows into it.
    """
    rng = np.random.default_rng(0)
    recording, folder = scratch / "air.cf32", scratch / "killed"
    record_scene(recording, rng.choice(ADDRESSES, frames), rate_mbps=54, gap_samples=50)
    capture(f"--input {recording} --output {scratch / 'whole'}")
    whole = device_files(scratch / "whole")
    whole_bytes = sum(map(len, whole.values()))

    def bytes_on_disk():
        with os.scandir(folder) as entries:
            return sum(e.stat().st_size for e in entries if e.name.endswith("_pre.csv"))

    cut_short = 0
    for kill in range(1, kills + 1):
        folder.mkdir(exist_ok=True)
        process = start(f"--input {recording} --output {folder}")
        if kill % 4 == 0:  # While it starts, locks or repairs.
            time.sleep(rng.uniform(0, 0.3))
        else:
            moment = rng.uniform(bytes_on_disk(), whole_bytes)
            wait_until(lambda moment=moment: bytes_on_disk() >= moment)
        process.kill()
        finish(process)
        assert all(whole[name].startswith(data) for name, data in device_files(folder).items())
        cut_short += 0 < bytes_on_disk() < whole_bytes
        if kill % 3 == 0 or kill == kills:
            capture(f"--input {recording} --output {folder}")
            assert device_files(folder) == whole
            shutil.rmtree(folder)
    return cut_short


def soak(scratch, seconds):
    """A stand-in B210 with 52 ms of buffer hears 1500-byte frames at 6 Mb/s, 16 us apart."""
    recording, folder = scratch / "air.cf32", scratch / "data"
    samples, starts = record_scene(
        recording, ADDRESSES, rate_mbps=6, length_bytes=1500, gap_samples=320
    )
    command = [sys.executable, stand_in_radios.__file__, recording, "0.052"]
    options = f"--uhd type=b200 --output {folder} --duration {seconds}"
    process = start(options, command, stdout=None, stderr=None)
    resident_mb = []
    while process.poll() is None:
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        time.sleep(1)
    counters = records(folder)[0]["counters"]
    ends = starts + starts[1] - starts[0] - 320
    loops, rest = divmod(counters["samples"], len(samples))
    sent = loops * len(starts) + np.count_nonzero(ends <= rest)
    stored = sum(path.read_bytes().count(b"\n") - 1 for path in folder.glob("*_pre.csv"))
    early_mb, late_mb = max(resident_mb[: len(resident_mb) // 3]), max(resident_mb)
    print(
        f"{sent:,} frames sent, {stored:,} stored, {counters['overflows']} overflows; "
        f"memory {early_mb:.0f} MB in the first third, {late_mb:.0f} MB at most"
    )
    assert (process.returncode, counters["overflows"], stored) == (0, 0, sent)
    assert late_mb < min(early_mb + 20, 500)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("check", choices=["kills", "soak"])
    parser.add_argument("amount", nargs="?", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if given.check == "soak":
            soak(Path(name), given.amount or 600)
        else:
            kills = given.amount or 100
            midway = kill_repeatedly(Path(name), kills)
            print(f"{kills} kills, {midway} of them midway: no row was lost or repeated")
