"""Turns what one guard sees into `Records` and `Evidence`, cheaply even in a flood."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffi.features.base import FeatureSet
from rffi.identification.grouping import FRAMES_PER_ADDRESS
from rffi.identification.judge import Judge
from rffi.identification.profiles import addresses_and_labels
from rffi.identification.verdicts import MATCH
from rffi.monitoring.describing import worst_columns
from rffi.monitoring.evidence import OWNER_FRAMES, Evidence
from rffi.monitoring.incidents import OVER_AFTER_S
from rffi.monitoring.learnt import enrolled_ppm
from rffi.monitoring.messages import UNVERIFIABLE, Alert
from rffi.monitoring.policy import Policy
from rffi.monitoring.records import IncidentRecord, RadioRecord, Records, TraitRecord, extended
from rffi.ssid import ssid_text

_STEP_S, _CRYSTAL_STEP_S, _SAMPLE_STEP_S = 1.0, 60.0, 60.0
_SETTLING_FRAMES = 16  # before which the receiver's own offset would pass for a radio's drift


class Recorder:
    def __init__(
        self, records: Records, judge: Judge, features: FeatureSet, evidence: Evidence | None
    ) -> None:
        self._features, self._evidence = features, evidence
        self._records, self._judge, self._gallery = records, judge, judge.referee.gallery
        self._verified_s = np.full(len(self._gallery.labels), np.inf)
        self._sampled_s = self._verified_s.copy()

    def list_radios(self, policy: Policy, names: Mapping[str, str]) -> None:
        """Those that were listed before keep their history. `names` are by label."""
        gallery, crystals_ppm = self._gallery, enrolled_ppm(self._gallery)
        addresses, ssids = defaultdict(list), defaultdict(set)
        for address, label in addresses_and_labels(gallery.profiles):
            addresses[label].append(address)
        for ssid, owners in policy.owners.items():
            for address in owners:
                ssids[address].add(ssid_text(ssid))
        self._records.set_radios(
            replace(
                self._records.radio(label),
                name=names.get(label, ""),
                addresses=tuple(addresses[label]),
                ssids=tuple(sorted({ssid for each in addresses[label] for ssid in ssids[each]})),
                enrolled_ppm=crystals_ppm.get(label),
            )
            for label in gallery.labels
        )

    def take_frames(self, frames: NDArray) -> None:
        """Of `watched_frames`."""
        decisions, times_s = frames["decision"], np.nan_to_num(frames["time_s"])
        rows = np.flatnonzero((decisions["verdict"] == MATCH) & (decisions["claim_stranger"] < 0))
        radios = self._gallery.radio[decisions["claimed"][rows]]
        is_due = abs(times_s[rows] - self._verified_s[radios]) >= _STEP_S
        for radio in np.unique(radios[is_due]).tolist():
            own = rows[radios == radio]
            if is_settled := frames["number"][own[-1]] >= _SETTLING_FRAMES:
                self._verified_s[radio] = times_s[own[-1]]
            now_s = self._records.dated(float(times_s[own[-1]]))
            record = replace(
                self._records.radio(self._gallery.labels[radio]), last_verified_s=now_s
            )
            trend = record.crystal_ppm
            if is_settled and (not trend or abs(now_s - trend[-1][0]) >= _CRYSTAL_STEP_S):
                record = self._with_crystal(record, now_s, frames[own[-FRAMES_PER_ADDRESS:]])
            self._records.put_radio(record)
        if self._evidence:
            self._evidence.receiver_ppm = float(self._judge.tracker.estimate["offset_ppm"])
            is_wanted = abs(times_s[rows] - self._sampled_s[radios]) >= _SAMPLE_STEP_S
            for radio in np.unique(radios[is_wanted]).tolist():
                own = rows[radios == radio][-OWNER_FRAMES:]
                if self._evidence.take_owner(self._gallery.labels[radio], frames[own]):
                    self._sampled_s[radio] = times_s[own[-1]]

    def take_alert(self, alert: Alert, is_news: bool) -> None:
        self._note(alert, is_news)
        if self._evidence:
            self._evidence.take_alert(alert, self._features)

    def _note(self, alert: Alert, is_news: bool) -> None:
        now_s = self._records.dated(float(np.nan_to_num(alert.time_s)))
        old = self._records.incident(alert.incident)
        if old and not is_news and abs(now_s - old.last_time_s) < _STEP_S:
            return
        levels_dbfs = old.levels_dbfs if old else ()
        level_dbfs = np.median(alert.frames["level_dbfs"][-FRAMES_PER_ADDRESS:])
        if np.isfinite(level_dbfs):
            levels_dbfs = extended(levels_dbfs, now_s, round(float(level_dbfs), 1))
        self._records.put_incident(
            IncidentRecord(
                alert.incident,
                json.loads(alert.to_json()),
                str(alert),
                first_time_s=old.first_time_s if old else now_s,
                last_time_s=now_s,
                over_at_s=now_s + OVER_AFTER_S,
                levels_dbfs=levels_dbfs,
                traits=tuple(sorted(self._traits(alert), key=lambda trait: -trait.log_odds)),
                subject=alert.subject,
            )
        )

    def _with_crystal(self, record: RadioRecord, now_s: float, frames: NDArray) -> RadioRecord:
        comparer = self._gallery.comparer
        if comparer.crystal is None:
            return record
        heard, _ = self._judge.pool(frames[None])
        if not heard.shown[comparer.trait_of[comparer.crystal], 0]:
            return record
        ppm = round(float(comparer.sizes.values_of(heard.mean[:, 0])[comparer.crystal]), 3)
        return replace(record, crystal_ppm=extended(record.crystal_ppm, now_s, ppm))

    def _traits(self, alert: Alert) -> Iterator[TraitRecord]:
        """Beside the owner's profile that fits best."""
        comparer = self._gallery.comparer
        profiles = np.flatnonzero(self._gallery.profiles["label"] == alert.label)
        if alert.kind == UNVERIFIABLE or not len(profiles):
            return
        heard, _ = self._judge.pool(alert.frames[None, -FRAMES_PER_ADDRESS:])
        owner = self._judge.tracker.known.at(profiles)
        odds = comparer.compare(heard, owner)
        best = odds.likelihood.argmax()
        shown = np.flatnonzero(heard.shown[:, 0] & owner.shown[:, best])
        differences = worst_columns(comparer, shown, owner.mean[:, best], heard.mean[:, 0])
        for index, worst in zip(shown, differences, strict=True):
            log_odds = float(f"{odds.by_trait[index, best]:.4g}")
            values = worst.enrolled, worst.heard, log_odds
            yield TraitRecord(comparer.traits[index].name, worst.feature, worst.unit, *values)
