"""Datasets of simulated radios in memory, for the tests of identification."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rffi.dataset.dataset import Dataset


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
