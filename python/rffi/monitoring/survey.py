"""Who is on the air, in a table of fixed size."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import aiooui
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.channels import CHANNELS_BY_FREQUENCY
from rffi.features.traits import USUAL_FREQUENCY_HZ, Trait, readings_dtype
from rffi.features.whole_frame import WholeFrameFeatures
from rffi.identification.grouping import FRAMES_PER_ADDRESS, radios_of
from rffi.identification.groups import latest
from rffi.preamble import WINDOW_SAMPLES

MOST_ADDRESSES = 8192
"""Past this, those heard least and longest ago are forgotten."""
SURVEY_COLUMNS = (
    *("mac_address", "name", "vendor", "role", "ssid", "channel", "frequency_hz"),
    *("level_dbfs", "snr_db", "frames", "radio", "first_time_s", "last_time_s"),
)

_WORTH_OF_TWICE_THE_FRAMES_S = 600.0
_LEVEL_FRAMES = 32
_FINGERPRINT_PERIOD_S = 10.0  # in each of which an address's first few frames are measured
_FINGERPRINT_AGE_S = 120.0  # before an address's latest, past which a crystal may have moved
_TEXTS = ("mac_address", "role", "ssid", "network")
_LEVELS = ("level_dbfs", "snr_db")
_WAITING = np.dtype(
    [
        *((name, np.float32) for name in WholeFrameFeatures.row_columns),
        *((name, float) for name in ("time_s", "frequency_hz")),
        ("format", "U8"),
        ("preamble", np.complex64, WINDOW_SAMPLES),
    ]
)


class Survey:
    def __init__(self) -> None:
        self.addresses_heard = 0
        """One that was forgotten and came back counts twice."""
        self._features = WholeFrameFeatures()
        self._remove_receiver = self._features.receiver_remover()
        self._traits = self._features.traits()
        reading = readings_dtype([len(trait.columns) for trait in self._traits])
        numbers = (*_LEVELS, "frequency_hz", "first_time_s", "last_time_s", "period")
        self._stations = np.zeros(
            MOST_ADDRESSES,
            [(name, object) for name in _TEXTS]
            + [(name, float) for name in numbers]
            + [(name, np.int64) for name in ("frames", "measured", "measured_in_period")]
            + [("is_waiting", bool)],
        )
        self._fingerprints = np.zeros(
            (MOST_ADDRESSES, FRAMES_PER_ADDRESS), [("time_s", float), ("reading", reading)]
        )
        self._slots: dict[str, int] = {}
        # Most of a flood's addresses are forgotten before anyone asks, so their one frame waits.
        self._waiting = np.zeros(MOST_ADDRESSES, _WAITING)

    def __len__(self) -> int:
        return len(self._slots)

    def take(self, rows: Mapping[str, NDArray]) -> None:
        """`rows` has what a `Watch` takes, and `role`, `network` and `level_dbfs`."""
        for start in range(0, len(rows["time_s"]), step := MOST_ADDRESSES // 2):
            self._take({name: values[start : start + step] for name, values in rows.items()})

    def _take(self, rows: Mapping[str, NDArray]) -> None:
        codes, addresses = pd.factorize(rows["mac_address"])
        slots, counts = self._slots_of(addresses.tolist()), np.bincount(codes)
        stations, each = self._stations, slots[codes]
        is_first = stations["frames"][each] == 0
        stations["first_time_s"][each[is_first][::-1]] = rows["time_s"][is_first][::-1]
        stations["last_time_s"][each] = rows["time_s"]
        stations["frequency_hz"][each] = rows["frequency_hz"]
        for name in _TEXTS[1:]:
            is_told = rows[name] != ""
            stations[name][each[is_told]] = rows[name][is_told]
        weight = np.minimum(stations["frames"][slots], _LEVEL_FRAMES)
        for name in _LEVELS:
            total = np.bincount(codes, np.nan_to_num(rows[name], posinf=0, neginf=0))
            stations[name][slots] = (stations[name][slots] * weight + total) / (weight + counts)
        stations["frames"][slots] += counts
        self._measure_waiting(slots)
        is_sound, is_alone = rows["flaws"] == "", stations["frames"][each] == 1
        self._let_wait(rows, np.flatnonzero(is_sound & is_alone), each)
        self._measure_some(rows, np.flatnonzero(is_sound & ~is_alone), each)

    def snapshot(self, most: int = MOST_ADDRESSES) -> "Snapshot":
        """A copy of the addresses that matter most, to be worked on while the survey goes on."""
        slots = np.argsort(-self._worth(), kind="stable")[: min(most, len(self))]
        self._measure_waiting(slots)
        return Snapshot(self._stations[slots], self._fingerprints[slots], self._traits)

    def _worth(self) -> NDArray[np.float64]:
        frames = self._stations["frames"]
        bonus_s = _WORTH_OF_TWICE_THE_FRAMES_S * np.log2(frames.clip(1))
        return np.where(frames > 0, self._stations["last_time_s"] + bonus_s, -np.inf)

    def _slots_of(self, addresses: list[str]) -> NDArray[np.intp]:
        slots = np.array([self._slots.get(address, -1) for address in addresses])
        new = np.flatnonzero(slots < 0)
        if len(new):
            worth = self._worth()
            worth[slots[slots >= 0]] = np.inf
            slots[new] = freed = np.argpartition(worth, len(new))[: len(new)]
            for address in self._stations["mac_address"][freed].tolist():
                self._slots.pop(address, None)
            newcomers = np.zeros(len(new), self._stations.dtype)
            for name in _TEXTS:
                newcomers[name] = ""
            newcomers["mac_address"] = [addresses[index] for index in new]
            self._stations[freed] = newcomers
            self._slots.update(zip(newcomers["mac_address"], freed.tolist(), strict=True))
            self.addresses_heard += len(new)
        return slots

    def _let_wait(self, rows: Mapping[str, NDArray], chosen: NDArray, slots: NDArray) -> None:
        for name in _WAITING.names or ():
            self._waiting[name][slots[chosen]] = rows[name][chosen]
        self._stations["is_waiting"][slots[chosen]] = True

    def _measure_waiting(self, slots: NDArray[np.intp]) -> None:
        if len(slots := slots[self._stations["is_waiting"][slots]]):
            self._stations["is_waiting"][slots], frames = False, self._waiting[slots]
            rows = {name: frames[name] for name in _WAITING.names or ()}
            self._measure(rows | {"flaws": np.full(len(slots), "")}, slots)

    def _measure_some(self, rows: Mapping[str, NDArray], chosen: NDArray, slots: NDArray) -> None:
        stations, period = self._stations, rows["time_s"][-1] // _FINGERPRINT_PERIOD_S
        stations["measured_in_period"][slots] *= stations["period"][slots] == period
        stations["period"][slots] = period
        if len(
            chosen := chosen[stations["measured_in_period"][slots[chosen]] < FRAMES_PER_ADDRESS]
        ):
            chosen = chosen[latest(slots[chosen], FRAMES_PER_ADDRESS)]
            self._measure({name: values[chosen] for name, values in rows.items()}, slots[chosen])

    def _measure(self, rows: Mapping[str, NDArray], slots: NDArray[np.intp]) -> None:
        stations = self._stations
        features = self._remove_receiver(self._features.measure(rows["preamble"], rows))
        frequency_hz = np.nan_to_num(rows["frequency_hz"], nan=USUAL_FREQUENCY_HZ)
        turns = stations["measured"][slots] + pd.Series(slots).groupby(slots).cumcount().to_numpy()
        places = slots, turns % FRAMES_PER_ADDRESS
        readings = self._features.readings(features, frequency_hz, rows)
        self._fingerprints["reading"][places] = readings
        self._fingerprints["time_s"][places] = rows["time_s"]
        for name in ("measured", "measured_in_period"):
            np.add.at(stations[name], slots, 1)


@dataclass(frozen=True)
class Snapshot:
    stations: NDArray
    fingerprints: NDArray
    traits: tuple[Trait, ...]

    def table(self, names: Mapping[str, str]) -> pd.DataFrame:
        """`SURVEY_COLUMNS`, radio by radio from the busiest. `names` are by address."""
        table = pd.DataFrame(self.stations).assign(radio=self._radios())
        table["radio"] = table.groupby("radio")["mac_address"].transform("min")
        table.loc[table["ssid"] != "", "role"] = "access_point"  # a repeater is a client too
        addresses = table["mac_address"]
        ssids = dict(zip(addresses, table["ssid"], strict=True))
        table = table.assign(
            name=[names.get(address, "") for address in addresses],
            vendor=list(map(vendor_of, addresses)),
            ssid=[
                own or ssids.get(network, "") for own, network in table[["ssid", "network"]].values
            ],
            channel=table["frequency_hz"].round(-5).map(CHANNELS_BY_FREQUENCY),
            all_frames=table.groupby("radio")["frames"].transform("sum"),
        ).round(dict.fromkeys(_LEVELS, 1))
        order = ["all_frames", "radio", "frames", "mac_address"]
        table = table.sort_values(order, ascending=[False, True, False, True], ignore_index=True)
        return table.assign(radio=pd.factorize(table["radio"])[0] + 1)[list(SURVEY_COLUMNS)]

    def _radios(self) -> NDArray[np.intp]:
        """An address with no sound frame is a radio of its own."""
        is_filled = np.arange(FRAMES_PER_ADDRESS) < self.stations["measured"][:, None]
        times_s = np.where(is_filled, self.fingerprints["time_s"], -np.inf)
        is_filled &= times_s >= times_s.max(axis=1, keepdims=True) - _FINGERPRINT_AGE_S
        radios = -1 - np.arange(len(self.stations))
        if is_filled.any():
            measured, owners = np.unique(np.nonzero(is_filled)[0], return_inverse=True)
            frames = self.fingerprints[is_filled]
            radios[measured] = radios_of(frames["reading"], owners, frames["time_s"], self.traits)
        return radios


def vendor_of(address: str) -> str:
    """By the IEEE's register. Empty for a locally administered address, such as a random one."""
    if not aiooui.is_loaded():
        asyncio.run(aiooui.async_load())
    return "" if int(address[:2], 16) & 0x02 else aiooui.get_vendor(address.upper()) or ""
