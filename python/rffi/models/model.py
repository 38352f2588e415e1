"""A trained model: the enrolled radios, and how to enrol more."""

import shlex
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.address import is_address, parse_address
from rffi.dataset.dataset import Dataset
from rffi.errors import RffiError
from rffi.features import MODEL_SETS, default_feature_set, feature_set
from rffi.features.base import READING_COLUMNS, FeatureSet
from rffi.features.measured import features_of, require_measurements
from rffi.features.traits import USUAL_FREQUENCY_HZ
from rffi.identification.constants import LEAST_FRAMES
from rffi.identification.enrolment import Enrolment, enrol
from rffi.identification.gallery import Gallery
from rffi.identification.groups import streams_of
from rffi.identification.judge import Judge
from rffi.identification.profiles import addresses_and_labels
from rffi.identification.sizes import Sizes
from rffi.identification.verdicts import Referee
from rffi.model_settings import Settings
from rffi.models import review
from rffi.models.networks import networks_by_radio, networks_of, no_networks
from rffi.models.offline import Judgement, OnJudged, judge_dataset
from rffi.words import printable


class Model:
    """Made by `train` or `load_model`. `labels` are the enrolled devices', in sorted order."""

    def __init__(
        self,
        features: str,
        enrolment: Enrolment,
        settings: Settings,
        sizes: Sizes | None = None,
        networks: pd.DataFrame | None = None,
    ) -> None:
        """Without `sizes`, they are learnt from the enrolment."""
        self.feature_set = feature_set(features)
        self.enrolment, self.profiles, self.settings = enrolment, enrolment.profiles, settings
        self.addresses = np.array(sorted(dict(addresses_and_labels(self.profiles))), object)
        networks = no_networks() if networks is None else networks
        self.networks = networks_by_radio(networks, addresses_and_labels(self.profiles))
        """`NETWORK_COLUMNS`: each enrolled address's role, and what it announced."""
        self.gallery = Gallery(self.profiles, self.feature_set.traits(), sizes)
        self.labels, self.sizes = self.gallery.labels, self.gallery.comparer.sizes
        self.referee = Referee(self.gallery, settings.false_rejection)

    def __repr__(self) -> str:
        return f"<Model: {len(self.labels):,} devices, {self.feature_set.name} features>"

    def predict(self, dataset: Dataset, frames: int = 1) -> pd.DataFrame:
        """A verdict for each `frames` consecutive frames of one device in one capture."""
        return self.judge(dataset, frames).predictions

    def judge(
        self, dataset: Dataset, frames: int = 1, on_judged: OnJudged | None = None
    ) -> Judgement:
        """`predict`, with the rows behind each verdict. `on_judged` sees them a few at a time."""
        features, frames = features_of(dataset, self.feature_set), min(frames, len(dataset) + 1)
        return judge_dataset(lambda: self.new_judge(frames), dataset, features, on_judged)

    def new_judge(self, frames: int = 1) -> Judge:
        """For the frames of one receiver, in the order of time."""
        return Judge(self.referee, self.feature_set, frames)

    def remarks(self) -> list[str]:
        """Sentences on the addresses that were not enrolled, are mixed up, or are too alike."""
        return list(map(printable, review.remarks(self.enrolment, self.gallery)))

    def extended(
        self, dataset: Dataset, settings: Settings | None = None, keep_both: Collection[str] = ()
    ) -> "Model":
        """A model that also knows the dataset's devices, or its further captures of known ones."""
        added = _enrol(dataset, self.feature_set, keep_both, self.gallery.frequency_hz)
        new, old = added.profiles, self.profiles
        # Of two radios that share an address, the first stands for it.
        names = dict(reversed(addresses_and_labels(old)))
        new["label"] = [names.get(label, label) for label in new["label"]]
        again = set(new[["label", "capture_id"]].tolist())
        kept = old[[key not in again for key in old[["label", "capture_id"]].tolist()]]
        both = Enrolment(np.concatenate([kept, new]), added.too_few_frames, added.two_radios)
        is_new = np.arange(len(both.profiles)) >= len(kept)
        for label in review.other_hardware(self._with(both.profiles).gallery, is_new, ~is_new):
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
        networks = pd.concat([self.networks, networks_of(dataset.table)])
        return Model(self.feature_set.name, both, settings or self.settings, networks=networks)

    def without(self, device: str) -> "Model":
        """A model that does not know the device of this label or address."""
        is_own = self._profiles_of(device)
        if is_own.all():
            raise RffiError(f"{device} is the model's only device; train a new model instead")
        return self._with(self.profiles[~is_own], self.networks)

    def renamed(self, device: str, name: str) -> "Model":
        """A model in which the device has this label, and this address if the label is one."""
        is_own, profiles = self._profiles_of(device), self.profiles.copy()
        name = parse_address(name) if is_address(name) else name.strip()
        others = profiles[~is_own]
        if not name or name in {*others["label"], *dict(addresses_and_labels(others))}:
            raise RffiError(f"{name!r} is empty, or another device's name")
        networks = self.networks.copy()
        its_networks = networks["label"].isin(profiles["label"][is_own])
        for field in ("label", "address") if is_address(name) else ("label",):
            profiles[field][is_own] = networks.loc[its_networks, field] = name
        return self._with(profiles, networks)

    def _with(self, profiles: NDArray, networks: pd.DataFrame | None = None) -> "Model":
        return Model(
            self.feature_set.name, Enrolment(profiles), self.settings, self.sizes, networks
        )

    def _profiles_of(self, device: str) -> NDArray[np.bool_]:
        """A label goes before an address, which a second radio may share."""
        address = parse_address(device) if is_address(device) else None
        users = [label for used, label in addresses_and_labels(self.profiles) if used == address]
        labels = {device, address}.intersection(self.labels) or users
        is_own = np.isin(self.profiles["label"], list(labels))
        if not is_own.any():
            raise RffiError(f"the model has no device called {device!r}")
        return is_own


def train(
    dataset: Dataset,
    features: str | None = None,
    settings: Settings | None = None,
    keep_both: Collection[str] = (),
) -> Model:
    """Enrol each label, by default each address, as one radio.

    Where two radios sent under one of the labels to `keep_both`, both are enrolled.
    """
    features = features or default_feature_set(dataset.table)
    if features not in MODEL_SETS:
        raise RffiError(f"a model takes one of {', '.join(MODEL_SETS)}, not {features!r}")
    return trial_model(dataset, feature_set(features), settings, keep_both)


def trial_model(
    dataset: Dataset, wanted: FeatureSet, settings: Settings | None, keep_both: Collection[str] = ()
) -> Model:
    """`train`, also on sets that were joined or cut down, which no model file can hold."""
    require_measurements(wanted, dataset)
    enrolment, networks = _enrol(dataset, wanted, keep_both), networks_of(dataset.table)
    return Model(wanted.name, enrolment, settings or Settings(), networks=networks)


def _enrol(
    dataset: Dataset, wanted: FeatureSet, keep_both: Collection[str], usual_hz: float | None = None
) -> Enrolment:
    table, features = dataset.table, features_of(dataset, wanted)
    labels = [parse_address(name) if is_address(name) else name for name in keep_both]
    if missing := set(labels) - set(table["label"].unique()):
        raise RffiError(f"the dataset has no device called {min(missing)!r}")
    is_sound = wanted.usable(features) & (table["flaws"] == "").to_numpy()
    is_sound &= ~dataset.is_inferred()
    if not is_sound.any():
        raise RffiError("the dataset has no usable frame without a flaw")
    order = np.concatenate(streams_of(table))
    order = order[is_sound[order]]
    table = table.filter(["label", "mac_address", "capture_id", "frequency_hz", *READING_COLUMNS])
    table, features = table.take(order), wanted.receiver_remover()(features.take(order))
    usual_hz = usual_hz or [*table["frequency_hz"].mode(), USUAL_FREQUENCY_HZ][0]
    readings = wanted.readings(features, table["frequency_hz"].fillna(usual_hz).to_numpy(), table)
    enrolment = enrol(readings, wanted.traits(), table, keep_both=labels)
    if not len(enrolment.profiles):
        raise RffiError(f"no device has {LEAST_FRAMES} usable frames in one capture")
    left_out = set(dataset.table["label"].unique()) - set(enrolment.profiles["label"])
    return replace(enrolment, too_few_frames=sorted(left_out))
