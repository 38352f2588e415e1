"""Which of a dataset's addresses are one radio's."""

import numpy as np
import pandas as pd

from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import default_feature_set, feature_set
from rffi.features.base import READING_COLUMNS
from rffi.features.measured import features_of
from rffi.features.traits import USUAL_FREQUENCY_HZ
from rffi.identification.grouping import FRAMES_PER_ADDRESS, radios_of
from rffi.identification.groups import latest, streams_of

_BETWEEN_CAPTURES_S = 1e10


def group_addresses(dataset: Dataset) -> pd.DataFrame:
    """`mac_address` and `radio`, a number from 1 that the addresses of one radio share."""
    if not (dataset.table["mac_address"] != "").any():
        raise RffiError("the dataset has no addresses to group")
    table, wanted = dataset.table, feature_set(default_feature_set(dataset.table))
    features = features_of(dataset, feature_set("whole-frame"))[list(wanted.columns)]
    streams = streams_of(table)
    features = pd.concat(wanted.receiver_remover()(features.take(rows)) for rows in streams)
    table = table.filter(
        ["mac_address", "capture_id", "time_s", "frequency_hz", *READING_COLUMNS]
    ).take(np.concatenate(streams))
    owners, addresses = pd.factorize(table["mac_address"], sort=True)
    captures = pd.factorize(table["capture_id"], use_na_sentinel=False)[0]
    # Of an address, the capture that heard most addresses says most.
    company = pd.Series(owners).groupby(captures).transform("nunique") * len(table) + captures
    rows = np.flatnonzero(company == company.groupby(owners).transform("max"))
    rows = rows[np.argsort(table["flaws"].to_numpy()[rows] == "", kind="stable")]
    rows = rows[latest(owners[rows], FRAMES_PER_ADDRESS)]

    table = table.take(rows)
    frequency_hz = table["frequency_hz"].fillna(USUAL_FREQUENCY_HZ).to_numpy()
    readings = wanted.readings(features.take(rows), frequency_hz, table)
    times_s = np.nan_to_num(table["time_s"].to_numpy(float)) + _BETWEEN_CAPTURES_S * captures[rows]
    radios = radios_of(readings, owners[rows], times_s, wanted.traits())
    found = pd.DataFrame({"mac_address": addresses, "radio": radios})[addresses != ""]
    found["radio"] = pd.factorize(found["radio"])[0] + 1
    return found.sort_values("radio", kind="stable", ignore_index=True)
