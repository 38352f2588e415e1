"""Speed and memory of `rffi_monitor`, on simulated air. Arguments choose: speed, memory."""

import io
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from receiver_speed import best_seconds, cpu_seconds, stock_speed

import rffi
from gnuradio.rffi.cli.capture import main as capture
from gnuradio.rffi.cli.monitor import main as monitor
from rffi.simulate import Air, Campaign, Fleet, Role, Traffic, write_recording

ENROLLED = int(os.environ.get("ENROLLED", 1000))
FLOOD_FRAMES = 260_000
START_UP_SAMPLES = 60_000_000
FLOOD = Traffic(["54"], 28, gap_us=16)
FLEET = Fleet(ENROLLED + 1, seed=11)
STRANGER = ENROLLED
PORT = "18422"
ADDRESSES = int(os.environ.get("ADDRESSES", 1_000_000))
COMMAND = [sys.executable, "-c", "from gnuradio.rffi.cli.monitor import main; main()"]


def enrol(folder: Path) -> Path:
    campaign = Campaign(FLEET, 45, devices=range(ENROLLED))
    write_recording(
        folder / "enrol.cs16",
        campaign,
        Traffic(["24"], 100, gap_us=16, frame_types=["data", "beacon"]),
    )
    with redirect_stdout(io.StringIO()):
        capture(["--input", f"{folder}/enrol.cs16", "--channel", "6", "--output", f"{folder}/data"])
    rffi.save_model(rffi.train(rffi.load_dataset(folder / "data")), folder / "fleet.model")
    return folder / "fleet.model"


def scenes() -> dict[str, Campaign]:
    def sent(devices: int, role: Role) -> Campaign:
        return Campaign(
            FLEET, FLOOD_FRAMES // devices, 1, devices=[], roles=dict.fromkeys(range(devices), role)
        )

    def stranger(role: Role) -> Campaign:
        return Campaign(FLEET, 0, 1, devices=[], roles={STRANGER: role})

    return {
        "flood: data from 20 enrolled radios": sent(20, Role()),
        "data from all enrolled radios": sent(ENROLLED, Role()),
        "deauthentication from random addresses": stranger(Role.flood(FLOOD_FRAMES)),
        "beacons from random addresses": stranger(Role.flood(FLOOD_FRAMES, "beacon")),
        "a twin's beacons from random addresses": stranger(
            replace(Role.evil_twin(0, FLOOD_FRAMES), random_addresses=True)
        ),
        "deauthentication forged for an enrolled address": stranger(
            Role.deauthenticator(0, FLOOD_FRAMES)
        ),
    }


def speed(folder: Path, model: Path) -> None:
    """With state and page on. A short run's time is taken off a long one's, as the start-up."""
    print(
        f"| Scene, {ENROLLED:,} radios enrolled | Times the stock detector | MS per CPU-second | |"
    )
    print("|---|--:|--:|---|")
    recording, log = folder / "air.cf32", io.StringIO()

    @patch("gnuradio.rffi.monitor.page.Page.outlast_recording", lambda *_: None)
    def watch() -> None:
        with TemporaryDirectory() as state, redirect_stdout(log), redirect_stderr(log):
            options = ["--model", str(model), "--state", state, "--http", PORT]
            monitor(["--input", str(recording), "--channel", "6", *options])

    for name, campaign in scenes().items():
        with recording.open("wb") as file:
            for samples, _ in Air(campaign, FLOOD).blocks():
                samples.tofile(file)
        sample_count = recording.stat().st_size // samples.itemsize
        stock, whole_s = stock_speed(recording), best_seconds(partial(cpu_seconds, watch))
        status = log.getvalue()
        os.truncate(recording, START_UP_SAMPLES * samples.itemsize)
        start_up_s = best_seconds(partial(cpu_seconds, watch))
        ours = (sample_count - START_UP_SAMPLES) / 1e6 / (whole_s - start_up_s)
        figures = f"{ours / stock:.2f} | {ours:.0f} | {status.splitlines()[-1]}"
        print(f"| {name} | {figures} |", flush=True)


def memory(folder: Path, model: Path) -> None:
    """Beacons from random addresses go through a pipe, so that no recording is stored."""
    roles = {STRANGER: Role(ADDRESSES, random_addresses=True, frame_types=["beacon"], ssid_of=0)}
    campaign = Campaign(FLEET, ADDRESSES // 200, 1, devices=range(4), roles=roles)
    traffic = Traffic(["36"], gap_us=16, frame_types=["beacon"])
    command = [*COMMAND, "--input", "-", "--channel", "6", "--model", model, "--survey"]
    command += ["--state", folder / "state", "--http", PORT]
    print("\n| Frames | Resident MB |\n|--:|--:|")
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:
        sent, started_s = 0, time.monotonic()
        for samples, truth in Air(campaign, traffic).blocks():
            process.stdin.write(np.ascontiguousarray(samples).data)
            if (sent + len(truth)) * 10 // ADDRESSES > sent * 10 // ADDRESSES:
                print(
                    f"| {sent + len(truth):,} | {resident_mb(process.pid, 'VmRSS'):.0f} |",
                    flush=True,
                )
            sent += len(truth)
        tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
        (page,) = (int(pid) for task in tasks for pid in task.read_text().split())
        print(f"The page's own process: {resident_mb(page, 'VmHWM'):.0f} MB.")
        process.stdin.close()
        peak_mb = 0.0
        while process.poll() is None:
            peak_mb = max(peak_mb, resident_mb(process.pid, "VmHWM"))
            time.sleep(0.05)
    print(
        f"Peak, with the closing survey: {peak_mb:.0f} MB, in {time.monotonic() - started_s:.0f} s."
    )


def resident_mb(pid: int, field: str) -> float:
    """From the kernel's status of the process. `getrusage` would count its parent's memory too."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(field)), 0.0)


def main() -> None:
    wanted = sys.argv[1:] or ["speed", "memory"]
    with TemporaryDirectory() as name:
        model = enrol(Path(name))
        if "speed" in wanted:
            speed(Path(name), model)
        if "memory" in wanted:
            memory(Path(name), model)


if __name__ == "__main__":
    main()
