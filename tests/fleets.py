"""Datasets of simulated radios in memory, for the tests of identification."""

from dataclasses import replace

import numpy as np
import pandas as pd

from air import receive
from gnuradio.rffi.frame_rows import row_columns, selected_facts
from rffi.dataset.dataset import Dataset, concatenate
from rffi.simulate import FIELD_TRAFFIC, Air


def dataset_of(preambles, addresses, capture_id="one"):
    table = pd.DataFrame({"mac_address": np.asarray(addresses, str)})
    table = table.assign(
        capture_id=capture_id, time_s=table.index / 1000, sample_index=table.index * 20_000
    )
    table = table.assign(file="memory", kalman="", flaws="", format="", snr_db=np.nan)
    table = table.assign(
        label=table["mac_address"], frequency_hz=np.nan, receiver="", frame_type=""
    )
    return Dataset(table, np.asarray(preambles, np.complex64), {}, np.zeros((len(table), 1)))


def capture_of(fleet, count, place=0, devices=None, take=0):
    devices = range(fleet.device_count) if devices is None else devices
    preambles = [fleet.preambles(device, count, place=place, take=take) for device in devices]
    addresses = np.repeat([fleet.address(device) for device in devices], count)
    dataset = dataset_of(np.concatenate(preambles), addresses, f"place{place}-take{take}")
    dataset.table["frequency_hz"] = fleet.conditions.frequency_hz
    return dataset


def relabelled(dataset, addresses):
    return replace(dataset, table=dataset.table.assign(label=addresses, mac_address=addresses))


def share(predictions, verdict):
    return np.mean(predictions["verdict"] == verdict)


def accuracy(predictions):
    return np.mean(predictions["best_match"] == predictions["mac_address"])


def received(samples, capture_id, frequency_hz=0.0):
    """The dataset that a capture of these samples would give."""
    frames = receive(samples, center_frequency_hz=frequency_hz).frames
    columns = row_columns(selected_facts(frames))
    dataset = dataset_of(columns.pop("preamble"), columns["mac_address"], capture_id)
    return replace(dataset, table=dataset.table.assign(**columns))


def heard(campaign, traffic=FIELD_TRAFFIC):
    """Whole frames through the receiver. The column `sender` has each one's true device, from 0."""
    parts, first_sample = [], 0
    for samples, truth in Air(campaign, traffic).blocks():
        part = received(samples, campaign.capture_id, campaign.fleet.conditions.frequency_hz)
        part.table["sample_index"] += first_sample
        sent = truth.iloc[truth["sample_index"].searchsorted(part.table["sample_index"] + 80) - 1]
        part.table["time_s"] = sent["time_s"].to_numpy()
        part.table["sender"] = sent["device_number"].to_numpy() - 1
        parts.append(part)
        first_sample += len(samples)
    return concatenate(parts)
