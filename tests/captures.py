"""Recordings for `rffi_capture`, ways to run it, and ways to look at what it wrote."""

import csv
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pmt

from air import line_up, mpdu, noisy
from gnuradio import blocks, gr
from gnuradio.rffi.cli.capture import main
from rffi.simulate.transmitter import legacy_frame

COMMAND = [sys.executable, "-c", "from gnuradio.rffi.cli.capture import main; main()"]
A, B, C = "24:d7:eb:00:00:0a", "24:d7:eb:00:00:0b", "78:21:84:00:00:0c"


def scene(addresses, *, seed=0, rate_mbps=12, length_bytes=40, gap_samples=300, level=0.125):
    """One frame from each address in turn, at 30 dB: the samples, and where each frame starts."""
    rng = np.random.default_rng(seed)
    psdus = [np.frombuffer(mpdu(rng, length_bytes, address), np.uint8) for address in addresses]
    samples, starts = line_up(list(legacy_frame(np.array(psdus), rate_mbps)), gap_samples)
    return noisy(rng, samples, 30) * np.float32(level), starts


def record_scene(path, addresses, **options):
    samples, starts = scene(addresses, **options)
    samples.tofile(path)
    return samples, starts


def record_with_headers(samples, detached, tags=()):
    """As air.dat, by a File Meta Sink that begins a segment every 1,000 samples."""
    sink = blocks.file_meta_sink(
        8, "air.dat", 20e6, 1, blocks.GR_FILE_FLOAT, True, 1000, pmt.make_dict(), detached
    )
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(samples, tags=tags), sink)
    graph.run()
    sink.close()


def integers(samples, dtype):
    limits = np.iinfo(dtype)
    half = (int(limits.max) - int(limits.min) + 1) / 2
    values = np.rint(samples.view(np.float32) * half) + (half if limits.min == 0 else 0)
    return values.clip(limits.min, limits.max).astype(dtype)


def capture(arguments):
    """Run the command in this process. A failure is a SystemExit that holds the message."""
    main(arguments.split() if isinstance(arguments, str) else arguments)


def start(arguments, command=COMMAND, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*command, *arguments.split()], **{**pipes, **options})


def finish(process, data=None):
    """The exit status, and all that the process printed."""
    output, errors = process.communicate(data, timeout=120)
    return process.returncode, (output + errors).decode()


def wait_until(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.005)


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def device_files(folder):
    return {path.name: path.read_bytes() for path in sorted(Path(folder).glob("*_pre.csv"))}


def without_ids(files):
    """A stream cannot be digested ahead, so its capture has another id than its file's."""
    return {
        name: re.sub(rb"(?<=,)(simulated-)?c[0-9a-f]{12}\b", b"", data)
        for name, data in files.items()
    }


def rows(folder):
    """Every device's rows, in the order of their samples."""
    found = [row for path in Path(folder).glob("*_pre.csv") for row in table(path)]
    return sorted(found, key=lambda row: int(row["sample_index"]))


def row_count(folder):
    return sum(max(0, data.count(b"\n") - 1) for data in device_files(folder).values())


def column(found, name, kind=int):
    return [kind(row[name]) for row in found]


def preamble(row):
    return np.array([complex(value) for value in row["preamble"][1:-1].split()], np.complex64)


def records(folder):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).glob("capture_*.json"))]


def write_sigmf(name, data, datatype="cf32_le", captures=({},), annotations=(), **facts):
    """By hand, so that the metadata may be as odd as other programs' is."""
    data.tofile(f"{name}.sigmf-data")
    facts = {"datatype": datatype, "sample_rate": 20e6, "version": "1.0.0", **facts}

    def core(fields):
        return {f"core:{key.removeprefix('core:')}": value for key, value in fields.items()}

    document = {
        "global": core(facts),
        "captures": [core({"sample_start": 0, **fields}) for fields in captures],
        "annotations": list(map(core, annotations)),
    }
    Path(f"{name}.sigmf-meta").write_text(json.dumps(document))


def record_many(count):
    for seed in range(count):
        record_scene(f"{seed}.cf32", [A], seed=seed)
    return f"--input {' '.join(f'{seed}.cf32' for seed in range(count))} --output data"
