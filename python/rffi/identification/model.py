"""A trained model: the enrolled radios, and how to enrol more."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.address import is_address, parse_address
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import MODEL_SETS, default_feature_set, feature_set
from rffi.features.traits import USUAL_FREQUENCY_HZ
from rffi.identification import review
from rffi.identification.crystals import on_one_receiver
from rffi.identification.enrolment import LEAST_FRAMES, Enrolment, enrol
from rffi.identification.frames import features_of
from rffi.identification.gallery import Gallery
from rffi.identification.groups import order_of_time
from rffi.identification.offline import Judgement, judge_dataset
from rffi.identification.profiles import addresses_and_labels
from rffi.identification.verdicts import Referee
from rffi.model_settings import Settings
from rffi.words import printable

if TYPE_CHECKING:
    from rffi.features.base import FeatureSet


class Model:
    """Made by `train` or `load_model`. `labels` are the enrolled devices', in sorted order."""

    def __init__(self, feature_set_name: str, enrolment: Enrolment, settings: Settings) -> None:
        self.feature_set = feature_set(feature_set_name)
        self.enrolment, self.settings = enrolment, settings
        self.profiles = profiles = enrolment.profiles
        self.addresses = np.array(sorted(dict(addresses_and_labels(profiles))), object)
        known_hz = pd.Series(profiles["frequency_hz"][profiles["frequency_hz"] > 0])
        self.frequency_hz = float(known_hz.mode()[0]) if len(known_hz) else None
        """That of most of its captures, if any had one."""
        self._referees: dict[float, Referee] = {}
        self.labels = self.referee().gallery.labels

    def __repr__(self) -> str:
        return f"<Model: {len(self.labels):,} devices, {self.feature_set.name} features>"

    def referee(self, frequency_hz: float | None = None) -> Referee:
        """For frames on this frequency, at which captures of unknown frequency are then taken."""
        if not frequency_hz or self.profiles["frequency_hz"].all():
            frequency_hz = self.frequency_hz or USUAL_FREQUENCY_HZ
        if frequency_hz not in self._referees:
            traits = self.feature_set.traits()
            gallery = Gallery(on_one_receiver(self.profiles, traits, frequency_hz), traits)
            odds = (1 / self.settings.false_rejection - 1) / self.feature_set.strictness
            self._referees[frequency_hz] = Referee(gallery, odds)
        return self._referees[frequency_hz]

    def predict(self, dataset: Dataset, frames: int = 1) -> pd.DataFrame:
        """A verdict for each `frames` consecutive frames of one device in one capture."""
        return self.judge(dataset, frames).predictions

    def judge(
        self,
        dataset: Dataset,
        frames: int = 1,
        on_scores: Callable[[NDArray, NDArray], None] | None = None,
    ) -> Judgement:
        """`predict`, with the alerts and notices that the frames would have raised live.

        `on_scores` gets a few decisions at a time: the rows of their frames, and for each of
        `labels` the log-odds against a stranger, on which verdicts rest.
        """
        return judge_dataset(self, dataset, frames, on_scores)

    def remarks(self) -> list[str]:
        """Sentences on the addresses that were not enrolled, are mixed up, or are too alike."""
        return list(map(printable, review.remarks(self.enrolment, self.referee())))

    def extended(self, dataset: Dataset, settings: Settings | None = None) -> "Model":
        """A model that also knows the dataset's devices, or its further captures of known ones."""
        added = _enrol(dataset, self.feature_set)
        new, old = added.profiles, self.profiles
        names = dict(addresses_and_labels(old))
        new["label"] = [names.get(label, label) for label in new["label"]]
        again = set(new[["label", "capture_id"]].tolist())
        kept = old[[key not in again for key in old[["label", "capture_id"]].tolist()]]
        both = Enrolment(np.concatenate([kept, new]), added.too_few_frames, added.two_radios)
        model = Model(self.feature_set.name, both, settings or self.settings)
        is_new = np.arange(len(both.profiles)) >= len(kept)
        for label in review.other_hardware(model.referee().gallery, is_new, ~is_new):
            name = printable(label)
            if label in added.two_radios:
                raise RffiError(
                    f"{name}: two radios sent these frames at once, and the busier is not the "
                    "enrolled one; capture again when nobody is spoofing"
                )
            raise RffiError(
                f"{name}: these frames are from other hardware than was enrolled under that name. "
                "To replace the radio, first run: "
                f"rffi_classify model MODEL --remove {shlex.quote(name)}"
            )
        return model

    def without(self, device: str) -> "Model":
        """A model that does not know the device of this label or address."""
        is_own = self._profiles_of(device)
        if is_own.all():
            raise RffiError(f"{device} is the model's only device; train a new model instead")
        return Model(self.feature_set.name, Enrolment(self.profiles[~is_own]), self.settings)

    def renamed(self, device: str, name: str) -> "Model":
        """A model in which the device has this label, and this address if the label is one."""
        is_own, profiles = self._profiles_of(device), self.profiles.copy()
        name = parse_address(name) if is_address(name) else name.strip()
        others = profiles[~is_own]
        if not name or name in {*others["label"], *dict(addresses_and_labels(others))}:
            raise RffiError(f"{name!r} is empty, or another device's name")
        for field in ("label", "address") if is_address(name) else ("label",):
            profiles[field][is_own] = name
        return Model(self.feature_set.name, Enrolment(profiles), self.settings)

    def _profiles_of(self, device: str) -> NDArray[np.bool_]:
        address = parse_address(device) if is_address(device) else None
        users = [label for used, label in addresses_and_labels(self.profiles) if used == address]
        is_own = np.isin(self.profiles["label"], [device, *users])
        if not is_own.any():
            raise RffiError(f"the model has no device called {device!r}")
        return is_own


def train(dataset: Dataset, features: str | None = None, settings: Settings | None = None) -> Model:
    """Enrol each label, by default each address, as one radio."""
    features = features or default_feature_set(dataset.table)
    if features not in MODEL_SETS:
        raise RffiError(f"a model takes one of {', '.join(MODEL_SETS)}, not {features!r}")
    return Model(features, _enrol(dataset, feature_set(features)), settings or Settings())


def _enrol(dataset: Dataset, wanted: "FeatureSet") -> Enrolment:
    table, features = dataset.table, features_of(dataset, wanted)
    is_sound = wanted.usable(features) & (table["flaws"] == "").to_numpy()
    if not is_sound.any():
        raise RffiError("the dataset has no usable frame without a flaw")
    order, _ = order_of_time(table)
    order = order[is_sound[order]]
    table = table[["label", "mac_address", "capture_id", "frequency_hz", "flaws"]].take(order)
    frequency_hz = table["frequency_hz"].fillna(USUAL_FREQUENCY_HZ).to_numpy()
    readings = wanted.readings(
        wanted.receiver_remover()(features.take(order)), frequency_hz, table["flaws"]
    )
    enrolment = enrol(readings, wanted.traits(), table)
    if not len(enrolment.profiles):
        raise RffiError(f"no device has {LEAST_FRAMES} usable frames in one capture")
    left_out = set(dataset.table["label"].unique()) - set(enrolment.profiles["label"])
    return replace(enrolment, too_few_frames=sorted(left_out))
