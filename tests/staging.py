"""Scenes for the monitor, of received frames whose MAC columns and times are set afterwards."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rffi.dataset.dataset import concatenate
from rffi.monitoring.messages import alerts_and_notices
from rffi.monitoring.watch import Watch

SSID, SECURITY = "office", "wpa2_personal"


def sent_by(frames, *senders):
    return frames.select(frames.table["sender"].isin(senders))


def edited(frames, address=None, **columns):
    if address is not None:
        columns |= {"label": address, "mac_address": address}
    return replace(frames, table=frames.table.assign(**columns))


def announcing(frames, ssid=SSID, security=SECURITY):
    """The beacons among the frames announce this network."""
    is_beacon = frames.table["frame_type"] == "beacon"
    return edited(
        frames, ssid=np.where(is_beacon, ssid, ""), security=np.where(is_beacon, security, "")
    )


def together(*parts):
    frames = concatenate(parts)
    return frames.select(np.argsort(frames.table["time_s"].to_numpy(), kind="stable"))


def watched(model, frames, batch=4096, roster=()):
    """The alerts and notices of one monitor, which hears all the frames' channels."""
    said = []
    told = {"on_alert": said.append, "on_notice": said.append, "prints_alerts": False}
    watch = Watch(model, roster=roster, repeat_s=3600, **told)
    said += watch.coverage()
    columns = {name: values.to_numpy() for name, values in frames.table.items()}
    columns["preamble"] = frames.preambles
    for start in range(0, len(frames), batch):
        rows = {name: values[start : start + batch] for name, values in columns.items()}
        if (wanted := pd.notna(watch.guard.subjects(rows))).any():
            watch.take({name: values[wanted] for name, values in rows.items()})
    return alerts_and_notices(said)
