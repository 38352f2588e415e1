"""Simulated frames in the files in which WiSig, MobRFFI, Liverpool and Oregon State publish."""

import pickle

import h5py
import numpy as np
import scipy.signal

from rffi.simulate import Receiver
from rffi.simulate.modes import RATE_FIELDS
from rffi.simulate.transmitter import legacy_opening, signal_bits

TRANSMITTERS = ["14-10", "14-7", "20-15", "20-19", "6-15", "8-20"]
RECEIVERS = [
    "1-1",
    "1-19",
    "14-7",
    "18-2",
    "19-2",
    "2-1",
    "2-19",
    "20-1",
    "3-19",
    "7-14",
    "7-7",
    "8-8",
]
DAYS = ["2021_03_01", "2021_03_08", "2021_03_15", "2021_03_23"]

_OPENING = legacy_opening(signal_bits(RATE_FIELDS[6], 128))


def frames(fleet, device, count, samples, place=0, rate_hz=25e6, most_lead=8):
    """Windows that begin with the frame, or up to `most_lead` samples before it."""
    link = fleet.link(device, count, place=place)
    heard, _ = link.hear(np.broadcast_to(_OPENING, (count, len(_OPENING))))
    lead = link.place.lead_samples
    heard = np.pad(heard, [(0, 0), (80 - lead, 560 - heard.shape[1] + lead)])
    heard = scipy.signal.resample(heard, round(640 * rate_hz / 20e6), axis=1)
    leads = np.random.default_rng([device, place]).integers(most_lead + 1, size=(count, 1))
    return np.take_along_axis(heard, round(80 * rate_hz / 20e6) - leads + np.arange(samples), 1)


def as_pairs(windows):
    return np.stack([windows.real, windows.imag], axis=-1).astype(float)


def wisig_compact(fleet, receivers, days, count):
    """Each receiver has its own crystal, image and DC, and each day new drifts and channels."""

    def cell(device, receiver, day):
        heard = fleet.under(channel=11, receiver=Receiver.numbered(receiver), day=day)
        return [as_pairs(frames(heard, device, count, 256, place=receiver * len(DAYS) + day))]

    devices = range(fleet.device_count)
    return {
        "tx_list": TRANSMITTERS[: fleet.device_count],
        "rx_list": RECEIVERS[:receivers],
        "capture_date_list": DAYS[:days],
        "equalized_list": [0],
        "max_sig": count,
        "data": [[[cell(t, r, d) for d in range(days)] for r in range(receivers)] for t in devices],
    }


def save_pickle(path, content, protocol=3):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        pickle.dump(content, file, protocol)
    return path


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def in_turn(windows):
    return as_pairs(windows).reshape(len(windows), -1)


def in_halves(windows):
    return np.hstack([windows.real, windows.imag])
