"""An incident's radio as one of ours: what is stored of it, and the model that includes it."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.errors import RffiError
from rffi.features import feature_set
from rffi.features.base import FeatureSet
from rffi.features.traits import Part, empty_readings, readings_dtype, spans_of, spoilt, widths_of
from rffi.identification.constants import LEAST_FRAMES
from rffi.identification.enrolment import Enrolment, enrol
from rffi.identification.profiles import addresses_and_labels
from rffi.models.model import Model
from rffi.models.networks import networks_of
from rffi.monitoring.evidence import Exhibit
from rffi.monitoring.messages import EVIL_TWIN, SPOOFED_ADDRESS
from rffi.words import counted

_CELLS = ("mac_address", "ssid", "security")

_log = logging.getLogger(__name__)


class Accepted(NamedTuple):
    profiles: NDArray
    networks: pd.DataFrame


def fingerprint_of(exhibit: Exhibit) -> dict[str, Any]:
    """Its sound frames' readings as the enrolment's receiver would have had them, fit for JSON."""
    traits, is_spoilt = exhibit.features.traits(), spoilt([f.flaws for f in exhibit.attacker])
    frames = [frame for frame, bad in zip(exhibit.attacker, is_spoilt, strict=True) if not bad]
    readings = np.array([frame.reading for frame in frames], readings_dtype(widths_of(traits)))
    for trait, span in zip(traits, spans_of(traits), strict=True):
        if trait.part is Part.CRYSTAL:
            readings["values"][:, span.start] -= exhibit.receiver_ppm
    return {
        "alert": exhibit.kind,
        "feature_set": exhibit.features.name,
        **{name: [getattr(frame, name) for frame in frames] for name in _CELLS},
        "traits": {
            trait.name: {
                "values": readings["values"][:, span].tolist(),
                "noise": np.where(np.isfinite(noise), noise, None).tolist(),
            }
            for trait, span, noise in zip(
                traits, spans_of(traits), readings["noise"].T, strict=True
            )
        },
    }


def accepted_radio(number: int, fingerprint: Mapping[str, Any]) -> Accepted:
    """Raises an `RffiError` that says why the frames do not make one radio."""
    if fingerprint["alert"] not in (SPOOFED_ADDRESS, EVIL_TWIN):
        raise RffiError("its frames cannot be checked, so they show no radio")
    features, rows = feature_set(fingerprint["feature_set"]), _rows(number, fingerprint)
    if len(rows) < LEAST_FRAMES:
        raise RffiError(
            f"it has {counted(len(rows), 'sound frame')}, and enrolling takes {LEAST_FRAMES}; "
            "try again when the radio has sent more"
        )
    enrolment = enrol(_readings(features, fingerprint), features.traits(), rows)
    if enrolment.two_radios:
        raise RffiError("its frames are from two radios")
    if not addresses_and_labels(enrolment.profiles):
        raise RffiError(f"none of its addresses has {LEAST_FRAMES} frames")
    return Accepted(enrolment.profiles, networks_of(rows))


def with_accepted(model: Model, fingerprints: Mapping[int, Mapping[str, Any]]) -> Model:
    """Each is a radio of its own, beside any that has its address. They are by incident."""
    profiles, networks = [model.profiles], model.networks
    for number, fingerprint in fingerprints.items():
        if fingerprint["feature_set"] != model.feature_set.name:
            _log.warning(
                "The radio of incident %d was accepted for other features than this model's, "
                "and is left out.",
                number,
            )
            continue
        radio = accepted_radio(number, fingerprint)
        radio.profiles["frequency_hz"] = model.gallery.frequency_hz or 0
        profiles.append(radio.profiles)
        if fingerprint["alert"] == EVIL_TWIN:
            is_its_own = networks["address"].isin(radio.networks["address"])
            networks = pd.concat([networks[~is_its_own | (networks["ssid"] != "")], radio.networks])
        else:  # An address keeps its rules, so that weaker security remains an alert.
            is_new = ~radio.networks["address"].isin(networks["address"])
            networks = pd.concat([networks, radio.networks[is_new]])
    if len(profiles) == 1:
        return model
    enrolment = Enrolment(np.concatenate(profiles))
    return Model(model.feature_set.name, enrolment, model.settings, model.sizes, networks)


def _rows(number: int, fingerprint: Mapping[str, Any]) -> pd.DataFrame:
    rows = pd.DataFrame({name: fingerprint[name] for name in _CELLS}, dtype=object)
    label = f"accepted in incident {number}"
    return rows.assign(label=label, capture_id=label, frequency_hz=np.nan, flaws="")


def _readings(features: FeatureSet, fingerprint: Mapping[str, Any]) -> NDArray:
    """A trait that was not stored is not shown."""
    traits = features.traits()
    readings = empty_readings(len(fingerprint["mac_address"]), readings_dtype(widths_of(traits)))
    for index, (trait, span) in enumerate(zip(traits, spans_of(traits), strict=True)):
        if stored := fingerprint["traits"].get(trait.name):
            readings["values"][:, span] = stored["values"]
            readings["noise"][:, index] = np.nan_to_num(
                np.array(stored["noise"], float), nan=np.inf
            )
    return readings
