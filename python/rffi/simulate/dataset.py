"""Campaigns as a dataset: the files that capturing them would give, without the IQ between."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, starmap
from pathlib import Path

import numpy as np

from rffi.dataset.file_names import device_file_name
from rffi.dataset.writer import (
    CAPTURE_COLUMNS,
    capture_columns,
    format_header,
    format_rows,
)
from rffi.errors import RffiError
from rffi.files import errors_naming
from rffi.parallel import run_each
from rffi.preamble import SAMPLE_RATE_HZ
from rffi.simulate.campaign import Campaign, Sender, turns
from rffi.simulate.link import PREAMBLE_RATE_MBPS
from rffi.simulate.output import new_files

_FRAME_INTERVAL_S = 0.01
_BATCH_ROWS = 250
_ROW_BYTES = 7_500


def write_dataset(
    folder: str | Path,
    *campaigns: Campaign,
    late_window: bool = False,
    jobs: int = -1,
) -> list[Path]:
    """Write, and return, one CSV file for each address in use, campaign after campaign."""
    visits: dict[Path, dict[tuple[int, int], list[Sender]]] = defaultdict(lambda: defaultdict(list))
    for position, campaign in enumerate(campaigns):
        for sender in campaign.senders:
            if sender.role.random_addresses:
                raise RffiError("a flood of random addresses needs a recording, not a dataset")
            for which in range(min(campaign.fleet.addresses_per_radio, sender.frame_count)):
                address = campaign.fleet.address(sender.claimed_device, which)
                visits[Path(folder) / device_file_name(address)][position, which].append(sender)

    def write_file(path: Path) -> Path:
        rows_written = 0
        with errors_naming(path), drafts[path].open("wb") as file:
            file.write(format_header(CAPTURE_COLUMNS))
            for (position, which), senders in visits[path].items():
                campaign = campaigns[position]
                for columns in _batches(campaign, senders, which, rows_written, late_window):
                    file.write(format_rows(columns))
                    rows_written += len(columns["preamble"])
        return path

    with new_files(list(visits), _ROW_BYTES * sum(c.frame_count for c in campaigns)) as drafts:
        return list(run_each(write_file, list(visits), jobs, "Simulating"))


def _batches(
    campaign: Campaign, senders: list[Sender], which: int, first_row: int, late_window: bool
) -> Iterator[dict]:
    """The rows of the senders that share a device's addresses, for one of those."""
    fleet, claimed = campaign.fleet, senders[0].claimed_device
    streams = [
        chain.from_iterable(starmap(zip, link.preamble_batches(late_window=late_window)))
        for link in map(campaign.link, senders)
    ]
    order = turns(senders, fleet.capture_rng(campaign.place, campaign.take, 0, claimed + 1))
    frames = ((number, senders[i].device + 1, *next(streams[i])) for i, number in order)
    rows = (row for number, *row in frames if number % fleet.addresses_per_radio == which)
    row_count = sum(len(range(which, s.frame_count, fleet.addresses_per_radio)) for s in senders)
    interval_s = fleet.conditions.duration_s / row_count or _FRAME_INTERVAL_S
    while batch := list(islice(rows, _BATCH_ROWS)):
        device_numbers, preambles, snr_db = map(np.array, zip(*batch, strict=True))
        sample_index = (first_row + np.arange(len(batch))) * round(interval_s * SAMPLE_RATE_HZ)
        first_row += len(batch)
        yield capture_columns(
            device_numbers,
            fleet.address(claimed, which),
            preambles,
            time_s=sample_index / SAMPLE_RATE_HZ,
            sample_index=sample_index,
            snr_db=snr_db.round(2),
            rate_mbps=PREAMBLE_RATE_MBPS,
            frequency_hz=fleet.conditions.frequency_hz,
            receiver=fleet.conditions.receiver.name,
            format="legacy",
            frame_type="data",
            capture_id=campaign.capture_id,
        )
