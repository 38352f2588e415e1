"""Radios are stand-ins. benchmarks/monitor.py has the long runs."""

import logging
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stand_in_radios
from captures import A, B, scene
from gnuradio.rffi.inputs.radios import radio_input
from gnuradio.rffi.monitor import run
from rffi.identification.verdicts import VERDICTS
from rffi.monitoring import alert_command, thinning
from rffi.monitoring.alert_command import AlertCommand
from rffi.monitoring.health import Health
from rffi.monitoring.thinning import Thinning
from rffi.simulate import Campaign, Role, Traffic, write_recording
from stand_in_radios import PacedSource


def test_a_radio_that_is_unplugged_is_awaited(monitor, monkeypatch):
    before, after = (scene([address], gap_samples=100_000)[0] for address in (A, B))
    unplugged = PacedSource(before, last_sample=1_000_000, unplugged=("stop", "release"))
    stand_in_radios.plug_in(monkeypatch, unplugged, None, None, PacedSource(after))
    monkeypatch.setattr(radio_input, "SILENCE_LIMIT_S", 0.6)
    monkeypatch.setattr(run, "RETRY_AFTER_S", 0)
    result = monitor("--uhd", "type=b200", "--duration", 0.4)
    assert {line["mac_address"] for line in result.lines} == {A, B}
    for words in ("Deaf: no samples came", "Still deaf: ", "The radio is back"):
        assert result.log.count(words) == 1


def test_a_radio_that_was_never_there_is_an_error(monitor, monkeypatch):
    stand_in_radios.plug_in(monkeypatch, None)
    with pytest.raises(SystemExit, match="no device found"):
        monitor("--uhd", "type=b200")


def test_a_trouble_lasts_until_its_end_is_said(caplog):
    caplog.set_level(logging.INFO)
    health, counters = Health(), Counter()
    for second in range(400):
        counters = counters + Counter(samples=100, frames=0 if 100 < second < 300 else 10)
        health.check(second, counters)
        assert [words[:12] for words in health.present.values()] == (
            ["Deaf: sample"] if 150 <= second < 300 else []
        )
    assert caplog.messages == ["Frames are heard again."]


def test_time_on_other_channels_is_not_deafness():
    health = Health()
    for second in range(91):
        assert not health.present
        health.check(second, Counter(samples=100 * second), turns=3)
    assert [trouble.severity for trouble in health.present] == ["high"]


def test_a_command_that_hangs_holds_up_nothing(monkeypatch, caplog):
    monkeypatch.setattr(alert_command, "LONGEST_RUN_S", 0.5)
    command = AlertCommand('read line; [ "$line" = hang ] && sleep 60; echo "$line" >> got; exit 3')
    started_s = time.monotonic()
    for line in ("hang", "$(touch obeyed)"):
        command.send(line)
    assert not Path("got").exists()
    command.close()
    assert time.monotonic() - started_s < 30
    assert Path("got").read_text() == "$(touch obeyed)\n" and not Path("obeyed").exists()
    assert caplog.messages == [
        "--on-alert took too long, and was ended",
        "--on-alert failed with status 3",
    ]


def test_closing_does_not_wait_for_a_queue_of_hanging_commands(monkeypatch, caplog):
    monkeypatch.setattr(alert_command, "LONGEST_CLOSE_S", 0.2)
    command = AlertCommand("sleep 60")
    for _ in range(3):
        command.send("x" * 100_000)
    command.close()
    assert "no time left" in caplog.text


@pytest.mark.parametrize("batch", [77, 5000])
def test_only_chatty_addresses_are_thinned_and_only_in_crowded_air(batch):
    def kept_of(frames_per_s):
        thinner, times_s = Thinning(), np.arange(len(addresses)) / frames_per_s
        parts = [slice(start, start + batch) for start in range(0, len(addresses), batch)]
        rows = pd.DataFrame({"time_s": times_s, "frame_type": "data"})
        cut = ({name: cells[part].to_numpy() for name, cells in rows.items()} for part in parts)
        kept = np.concatenate(list(map(thinner.keeps, cut, (addresses[part] for part in parts))))
        assert thinner.thinned == np.sum(~kept)
        return kept

    rng = np.random.default_rng(0)
    addresses = rng.choice(np.array(["loud", "quiet"], object), 40_000, p=[0.98, 0.02])
    assert kept_of(0.9 * thinning.MOST_FRAMES_PER_S).all()
    kept = kept_of(4 * thinning.MOST_FRAMES_PER_S)
    assert kept[addresses == "quiet"].all()
    assert kept[4000:].mean() == pytest.approx(1 / 4, abs=0.01)


def test_thinning_is_counted_and_a_flood_hides_no_other_attack(
    monitor, monkeypatch, network, network_model
):
    monkeypatch.setattr(thinning, "_PLAN_FRAMES", 100)
    roles = {0: Role(400), 1: Role(397, frame_types=["disassociation"])}
    roles[8] = Role.deauthenticator(2, at=0.8)
    campaign = Campaign(network, 0, devices=[], roles=roles)
    write_recording("air.cf32", campaign, Traffic(["24"], 28, gap_us=16))
    for limit, thinned in [(10**6, range(1)), (100, range(560, 601))]:
        monkeypatch.setattr(thinning, "MOST_FRAMES_PER_S", limit)
        result = monitor("--input", "air.cf32", "--model", network_model)
        assert [alert["mac_address"] for alert in result.lines] == [network.address(2)]
        status = result.log.splitlines()[-1]
        counts = Counter({word: int(n) for n, word in re.findall(r"(\d+) (\w+)", status)})
        assert counts["thinned"] in thinned
        assert counts["thinned"] + sum(counts[verdict] for verdict in VERDICTS) == 800
