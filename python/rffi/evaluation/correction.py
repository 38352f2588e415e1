"""The receiver's correction, which a `Model` makes for itself, as a step for any classifier.

Every frame is made to look as if the training data's main receiver had heard it, on its main
channel. The radios are enrolled from the training frames, and a model's tracker then follows the
test frames. It is given neither their labels nor their addresses.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.dataset.columns import WINDOW_RATE
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.evaluation.candidates import POSITION
from rffi.features.base import FeatureSet
from rffi.features.traits import USUAL_FREQUENCY_HZ, Floats, Part
from rffi.identification.groups import streams_of
from rffi.identification.tracker import Tracker
from rffi.models import train
from rffi.preamble import SAMPLE_RATE_HZ, phasors

_UNITS_PER_HZ = dict.fromkeys(("cfo_hz", "frame_cfo_hz", "short_cfo_hz", "CFO"), 1.0)
_UNITS_PER_HZ["short_freq"] = 2 * np.pi / SAMPLE_RATE_HZ
_SETS_WITH_THE_CARRIER = ("raw", "equalised")
_ONE_CRYSTAL_PPM = 0.5  # how far one radio's frames scatter, beyond their noise


class Uncorrectable(RffiError):
    """The frames do not allow the correction, so the classifier has to go without."""


def shows_crystal(features: FeatureSet) -> bool:
    return any(trait.part is Part.CRYSTAL for trait in features.traits())


def corrected(
    training: Dataset, test: Dataset, tracked: FeatureSet, wanted: FeatureSet | None
) -> tuple[Dataset, Dataset]:
    """Both with their `wanted` features, or else their preambles, corrected by the `tracked`."""
    correction = _Correction(training, tracked)
    return (
        correction.applied(training, wanted, is_training=True),
        correction.applied(test, wanted, is_training=False),
    )


class _Correction:
    def __init__(self, training: Dataset, tracked: FeatureSet) -> None:
        try:
            model = train(training, tracked.name)
        except RffiError as error:
            raise Uncorrectable(str(error)) from None
        self._tracked, self._gallery = tracked, model.gallery
        self._crystal = self._gallery.comparer.crystal
        self._usual_hz = self._gallery.frequency_hz or USUAL_FREQUENCY_HZ
        moved_ppm = (model.profiles["mean"] - self._gallery.profiles["mean"])[:, self._crystal]
        self._enrolled_ppm = pd.Series(moved_ppm).groupby(model.profiles["capture_id"]).first()

    def applied(self, side: Dataset, wanted: FeatureSet | None, is_training: bool) -> Dataset:
        table, features = side.table, side.features[self._tracked.name]
        heard_hz = self._gallery.frequencies_taken(table["frequency_hz"].to_numpy(float))
        readings = self._tracked.readings(features, heard_hz, table)
        crystal_ppm = readings["values"][:, self._crystal]
        witnesses = self._witnesses(table, readings)

        offset_ppm, mended = np.zeros(len(side)), []
        for rows in _streams(table.assign(label=witnesses)):
            mended.append(self._tracked.receiver_remover()(features.take(rows)))
            if not is_training:
                own = table.take(rows).assign(label=witnesses[rows])
                offset_ppm[rows] = self._followed(own, mended[-1], heard_hz[rows])
        if is_training:
            offset_ppm = self._enrolled_ppm.reindex(table["capture_id"]).fillna(0).to_numpy()
        shift_hz = ((crystal_ppm - offset_ppm) * self._usual_hz - crystal_ppm * heard_hz) / 1e6

        if not wanted:
            shift_hz *= SAMPLE_RATE_HZ / np.asarray(table.get(WINDOW_RATE, SAMPLE_RATE_HZ))
            return replace(side, preambles=_turned(side.preambles, shift_hz))
        own = side.features[wanted.name]
        if self._tracked.name in (part.name for part in wanted.parts()):
            own = own.assign(**pd.concat(mended))
        return replace(side, features={wanted.name: _retuned(own, wanted, shift_hz, offset_ppm)})

    def _witnesses(self, table: pd.DataFrame, readings: NDArray) -> NDArray[np.intp]:
        """In place of labels: one number for a capture with a single crystal, else one a frame.

        They are shuffled, since rows without times mostly come device by device.
        """
        noise = readings["noise"][:, self._gallery.comparer.of[Part.CRYSTAL]][:, 0]
        ppm = pd.Series(readings["values"][:, self._crystal]).where(np.isfinite(noise))
        capture = pd.factorize(table["capture_id"], sort=True)[0]
        squares = (ppm - ppm.groupby(capture).transform("median")) ** 2
        deviations = np.sqrt(squares / (noise + _ONE_CRYSTAL_PPM**2))
        is_one_radio = deviations.groupby(capture).transform("quantile", 0.75) < 2
        turns = np.random.default_rng(0).permutation(len(table))
        return np.where(is_one_radio, -1 - capture, turns[table[POSITION].argsort().argsort()])

    def _followed(self, table: pd.DataFrame, features: pd.DataFrame, heard_hz: Floats) -> Floats:
        """The receiver's offset at each frame of a stream, from the frames before it."""
        readings = self._tracked.readings(features, heard_hz, table)
        fields = [("label", np.intp), ("time_s", float), ("reading", readings.dtype)]
        frames = np.zeros(len(table), fields)
        frames["label"], frames["time_s"], frames["reading"] = (
            table["label"],
            table["time_s"],
            readings,
        )
        tracker = Tracker(self._gallery)
        tracker.keeps_time = table["capture_id"].nunique() == 1
        offset_ppm, start = np.empty(len(frames)), 0
        while start < len(frames):
            stop = start + tracker.frames_until_update(frames["time_s"][start:])
            offset_ppm[start:stop] = tracker.estimate["offset_ppm"]
            tracker.hear(frames[start:stop])
            start = stop
        return offset_ppm


def _streams(table: pd.DataFrame) -> list[NDArray[np.intp]]:
    as_given = np.argsort(table[POSITION].to_numpy())  # The candidates are sorted by label.
    return [as_given[rows] for rows in streams_of(table.take(as_given))]


def _retuned(
    features: pd.DataFrame, wanted: FeatureSet, shift_hz: Floats, offset_ppm: Floats
) -> pd.DataFrame:
    shifts = {name: shift_hz * units for name, units in _UNITS_PER_HZ.items()}
    shifts["clock_ppm"] = -offset_ppm
    tables = []
    for part in wanted.parts():
        table = features[list(part.columns)]
        if part.name in _SETS_WITH_THE_CARRIER:
            samples = np.ascontiguousarray(table, np.float32).view(np.complex64)
            table = pd.DataFrame(_turned(samples, shift_hz).view(np.float32), columns=table.columns)
        tables.append(table.assign(**{n: table[n] + shifts[n] for n in shifts if n in table}))
    return pd.concat(tables, axis=1)


def _turned(samples: NDArray[np.complex64], shift_hz: Floats) -> NDArray[np.complex64]:
    radians = np.float32(2 * np.pi / SAMPLE_RATE_HZ * shift_hz)
    return samples * phasors(np.outer(radians, np.arange(samples.shape[1], dtype=np.float32)))
