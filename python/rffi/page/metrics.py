"""A status as Prometheus's metrics. Nothing on the air can make them many."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rffi.page.status import RADIO_STATES, SEVERITIES, Status, subjects_of

MOST_LEVELS = 100

_COUNTERS = {
    "frames": "Frames that named their sender.",
    "flawed": "Frames whose fingerprint was spoilt.",
    "thinned": "Frames of enrolled addresses that went unjudged on crowded air.",
    "addresses": "Addresses that were new to the survey.",
    "samples": "Samples that were received.",
    "dropped_samples": "Samples that the radio dropped.",
    "alerts": "Alerts that were told.",
}


class Metrics(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status, hearing = self._status, self._status.hearing
        is_hearing = not (hearing.is_deaf or hearing.has_ended)
        yield GaugeMetricFamily("rffi_hearing", "0 while the sensor is deaf, else 1.", is_hearing)
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"rffi_{name}", meaning, hearing.counters[name])
        yield _by_label(
            GaugeMetricFamily("rffi_channel_share", "Of the time.", labels=["frequency_mhz"]),
            {f"{hz / 1e6:.7g}": share for hz, share in hearing.shares.items()},
        )
        yield _by_label(
            CounterMetricFamily("rffi_bursts", "By what became of them.", labels=["outcome"]),
            {each.outcome: each.number for each in status.bursts},
        )
        yield _by_label(
            CounterMetricFamily("rffi_verdicts", "On the frames judged.", labels=["verdict"]),
            status.verdicts,
        )
        yield _by_label(
            GaugeMetricFamily("rffi_radios", "Enrolled radios.", labels=["state"]),
            {state: status.radios_by_state[state] for state in RADIO_STATES},
        )
        severities = Counter(each.alert["severity"] for each in status.open_incidents)
        yield _by_label(
            GaugeMetricFamily("rffi_open_incidents", "Acknowledged or not.", labels=["severity"]),
            {severity: severities[severity] for severity in SEVERITIES},
        )
        yield self._levels()

    def _levels(self) -> Metric:
        """Labelled by what was taken, on which sensors agree. Each numbers its own incidents."""
        levels_dbfs: dict[tuple[str, str, str, str], float] = {}
        for incident in self._status.open_incidents:
            alert, trend = incident.alert, incident.levels_dbfs
            level_dbfs = trend[-1][1] if trend else -math.inf
            if alert["alert"] == "deaf":
                continue
            # One that has taken a thousand addresses must leave room for the others.
            for subject in sorted(subjects_of(incident))[: MOST_LEVELS // 10] or [""]:
                labels = alert["alert"], subject, alert["severity"], incident.status
                levels_dbfs[labels] = max(level_dbfs, levels_dbfs.get(labels, -math.inf))
        family = GaugeMetricFamily(
            "rffi_incident_level_dbfs",
            "The latest level of the loudest attacker in an open incident.",
            labels=["alert", "subject", "severity", "status"],
        )
        for labels, level_dbfs in islice(levels_dbfs.items(), MOST_LEVELS):
            family.add_metric(labels, level_dbfs)
        return family


def _by_label(
    family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[str, float]
) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family
