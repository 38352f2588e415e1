import json
import socket
from dataclasses import asdict

import numpy as np
import pytest

from gnuradio.rffi.monitor.monitor import Monitor
from rffi.monitoring import records
from rffi.monitoring.records import IncidentRecord, Records, extended
from rffi.simulate import Campaign, Role, Traffic, write_recording


def test_the_records_show_an_attacker_beside_the_owner(
    monitor, monkeypatch, network, network_model
):
    closed = []
    monkeypatch.setattr(Monitor, "close", lambda self: closed.append(self.records.snapshot()))
    campaign = Campaign(network, 16, 1, devices=range(7), roles={8: Role.evil_twin(3)})
    write_recording("air.cf32", campaign, Traffic(["12"], 60, frame_types=["data", "beacon"]))
    (alert,) = monitor("--input", "air.cf32", "--channel", 6, "--model", network_model).lines
    (((incident,), radios),) = closed
    assert incident.alert == alert and alert["receiver"] == socket.gethostname()
    assert incident.levels_dbfs[0][1] == alert["level_dbfs"]
    assert incident.traits[0].log_odds > 3 and len(incident.traits) > len(alert["differences"])
    unheard = [radio.label for radio in radios if not radio.last_verified_s]
    assert unheard == [network.address(7)]
    (owner,) = (radio for radio in radios if radio.label == network.address(3))
    assert owner.ssids == (network.ssid(3),)
    assert owner.crystal_ppm[0][1] == pytest.approx(owner.enrolled_ppm, abs=1.5)
    json.dumps([asdict(each) for each in (incident, *radios)], allow_nan=False)


def test_a_trend_keeps_its_whole_span_in_few_points():
    trend = ()
    for time_s in range(3000):
        trend = extended(trend, time_s, 0.0)
    times_s = [time_s for time_s, _ in trend]
    assert len(trend) == records.MOST_POINTS and (times_s[0], times_s[-1]) == (0, 2999)
    assert np.diff(times_s).max() < 150 and np.diff(times_s)[-1] == 1


def test_an_incident_that_goes_on_outlasts_a_flood_and_keeps_its_status():
    kept = Records()
    for number in range(2, 1000):
        for each in (1, number):
            kept.put_incident(IncidentRecord(each, {}, "", 0, 0, 0))
        if number == 2:
            kept.set_status(1, records.ACKNOWLEDGED)
    incidents = kept.snapshot().incidents
    assert len(incidents) == records.MOST_INCIDENTS
    assert (incidents[-1].number, incidents[-1].status) == (1, "acknowledged")
