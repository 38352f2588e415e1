"""Campaigns as a dataset: the files that capturing them would give, without the IQ between."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rffi.dataset.writer import (
    CAPTURE_COLUMNS,
    capture_columns,
    device_file_name,
    format_header,
    format_rows,
)
from rffi.parallel import run_each
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate.campaign import Campaign
from rffi.simulate.link import PREAMBLE_RATE_MBPS
from rffi.simulate.output import new_files

_FRAME_INTERVAL_SAMPLES = 200_000
_ROW_BYTES = 7_500


def write_dataset(
    folder: str | Path,
    *campaigns: Campaign,
    late_window: bool = False,
    jobs: int = -1,
) -> list[Path]:
    """Write, and return, one CSV file for each address in use, campaign after campaign."""
    visits: dict[Path, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, campaign in enumerate(campaigns):
        for device, claimed in campaign.claims.items():
            path = Path(folder) / device_file_name(campaign.fleet.address(claimed))
            visits[path][position].append(device)

    def write_file(path: Path) -> Path:
        rows_written = 0
        with path.open("r+b") as file:
            file.write(format_header(CAPTURE_COLUMNS))
            for position, devices in visits[path].items():
                for columns in _batches(campaigns[position], devices, rows_written, late_window):
                    file.write(format_rows(columns))
                    rows_written += len(columns["preamble"])
        return path

    with new_files(list(visits), _ROW_BYTES * sum(c.frame_count for c in campaigns)):
        return list(run_each(write_file, list(visits), jobs, "Simulating"))


def _batches(
    campaign: Campaign, devices: list[int], first_row: int, late_window: bool
) -> Iterator[dict]:
    """The rows of one address. Devices that share it take turns at random."""
    senders = [campaign.sender(device) for device in devices]
    claimed = senders[0].claimed_device
    rng = np.random.default_rng([campaign.fleet.seed, campaign.place, campaign.take, claimed])
    streams = [sender.link.preamble_batches(late_window=late_window) for sender in senders]
    for batches in zip(*streams, strict=True):
        preambles, snr_db = map(np.concatenate, zip(*batches, strict=True))
        turns = rng.permutation(np.arange(len(preambles)) % len(senders))
        order = np.argsort(np.argsort(turns, kind="stable"))
        sample_index = (first_row + np.arange(len(order))) * _FRAME_INTERVAL_SAMPLES
        first_row += len(order)
        yield capture_columns(
            np.take(devices, turns) + 1,
            campaign.fleet.address(claimed),
            preambles[order],
            time_s=sample_index / SAMPLE_RATE_HZ,
            sample_index=sample_index,
            snr_db=snr_db[order].round(2),
            rate_mbps=PREAMBLE_RATE_MBPS,
            capture_id=campaign.capture_id,
        )
