"""What a guard has learnt beyond its model, for the next one to begin with."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from rffi.features.traits import column_names
from rffi.identification.gallery import Gallery
from rffi.identification.tracker import Tracker
from rffi.monitoring.incidents import Incidents, OpenIncident
from rffi.monitoring.policy import Policy
from rffi.ssid import Network, ssid_bytes, ssid_text

_SAME_PPM = 0.002


@dataclass(frozen=True)
class Learnt:
    receiver_ppm: float = 0.0
    crystals_ppm: tuple[tuple[str, float, float], ...] = ()
    """Each radio's label, where it was enrolled, and how far it has drifted from there."""
    networks: tuple[tuple[str, str, str], ...] = ()
    """Address, SSID and security, as a row has them."""
    incidents: tuple[OpenIncident, ...] = ()
    columns: tuple[str, ...] = ()
    """Of those incidents' readings."""

    def without(self, incidents: Container[int]) -> "Learnt":
        kept = (each for each in self.incidents if each.number not in incidents)
        return replace(self, incidents=tuple(kept))


def learnt_by(gallery: Gallery, tracker: Tracker, policy: Policy, incidents: Incidents) -> Learnt:
    receiver_ppm, drifts_ppm = tracker.learnt()
    crystals_ppm = (
        (label, ppm, round(drift_ppm, 3))
        for (label, ppm), drift_ppm in zip(
            enrolled_ppm(gallery).items(), drifts_ppm.tolist(), strict=False
        )
    )
    networks = (
        (address, ssid_text(ssid), " ".join(sorted(security)))
        for ssid, owners in policy.owners.items()
        for address, offered in owners.items()
        if address in policy.unknown
        for security in sorted(offered, key=sorted)
    )
    return Learnt(
        round(receiver_ppm, 3),
        tuple(crystals_ppm),
        tuple(networks),
        tuple(incidents.still_open()),
        column_names(gallery.comparer.traits),
    )


def resume(
    learnt: Learnt, gallery: Gallery, tracker: Tracker, policy: Policy, incidents: Incidents
) -> None:
    """Offsets count from an enrolment, so those of radios that were enrolled anew are void."""
    before = {label: both for label, *both in learnt.crystals_ppm}
    drifts_ppm = np.full(len(gallery.labels), np.nan)
    for radio, (label, ppm) in enumerate(enrolled_ppm(gallery).items()):
        before_ppm, drift_ppm = before.get(label, (np.inf, 0.0))
        if abs(before_ppm - ppm) < _SAME_PPM:
            drifts_ppm[radio] = drift_ppm
    if np.isfinite(drifts_ppm).any():
        tracker.resume(learnt.receiver_ppm, np.nan_to_num(drifts_ppm))
    for address, ssid, security in learnt.networks:
        if address in policy.unknown:
            policy.guard(address, Network(ssid_bytes(ssid), frozenset(security.split())))
    if learnt.columns == column_names(gallery.comparer.traits):
        incidents.resume(learnt.incidents)


def enrolled_ppm(gallery: Gallery) -> dict[str, float]:
    """Each radio's crystal by its largest profile, in the labels' order, if the model has one."""
    if (axis := gallery.comparer.crystal) is None:
        return {}
    by_size = gallery.profiles[np.lexsort((gallery.profiles["frame_count"], gallery.radio))]
    return dict(zip(by_size["label"], by_size["mean"][:, axis].round(3).tolist(), strict=True))
