"""`--state` and `rffi_incidents`. stored/state-1 is never made again."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sigmf

import rffi
from captures import wait_until
from rffi.cli.incident_list import answer
from rffi.cli.incidents import main as incidents_main
from rffi.errors import RffiError
from rffi.monitoring import keeper, sentry, store
from rffi.monitoring.accepting import with_accepted
from rffi.monitoring.learnt import Learnt
from rffi.monitoring.records import IncidentRecord, Records
from rffi.monitoring.store import Store
from rffi.monitoring.watch import Watch
from rffi.simulate import Air, Campaign, Receiver, Role, Traffic

STORED = Path(__file__).parent / "stored" / "state-1"
MONITOR = [sys.executable, "-c", "from gnuradio.rffi.cli.monitor import main; main()"]
NEWCOMER, STRANGER = 8, 9
TWIN = {NEWCOMER: Role.evil_twin(3, 20)}
REPLACEMENT = {3: Role(0), NEWCOMER: Role(24, address_of=3, ssid_of=3)}


@pytest.fixture(scope="module")
def air(network):
    """On another day, channel and receiver than the model's."""
    fleet = network.under(channel=11, receiver=Receiver.numbered(1))
    traffic = Traffic(["12"], 60, frame_types=["data", "beacon", "beacon"])

    def samples(roles, take=0):
        return Air(Campaign(fleet, 10, 1, take, range(8), roles=roles), traffic).whole()[0]

    return samples


@pytest.fixture
def options(network_model):
    shutil.copy(network_model, "lab.model")
    return ["--input", "air.cf32", "--channel", "11", "--model", "lab.model", "--state", "state"]


@pytest.fixture
def watch(air, monitor, options):
    def run(roles, take=0):
        air(roles, take).tofile("air.cf32")
        return monitor(*options)

    return run


@pytest.fixture
def incidents(capfd):
    def run(*arguments):
        capfd.readouterr()
        incidents_main(["state", *map(str, arguments)])
        return list(map(json.loads, capfd.readouterr().out.splitlines()))

    return run


def test_incidents_and_what_was_learnt_outlast_a_run(watch, incidents, network):
    (first,), (second,) = watch(TWIN).lines, watch(REPLACEMENT, 1).lines
    assert (first["incident"], second["incident"]) == (1, 2)
    listed = incidents("--acknowledge", 1)
    assert [(each["alert"], each["status"], each["evidence"]) for each in listed] == [
        ("evil_twin", "acknowledged", "state/incidents/1"),
        ("spoofed_address", "new", "state/incidents/2"),
    ]
    with closing(Store(Path("state"))) as state:
        assert all(radio.last_verified_s for radio in state.radios())
        learnt = Learnt(**state.learnt() | {"incidents": ()})
    assert abs(learnt.receiver_ppm) > 0.1
    assert Watch(rffi.load_model("lab.model"), learnt=learnt).learnt() == learnt
    assert not any(
        path.stat().st_mode & 0o77 for path in [Path("state"), *Path().glob("state/**/*")]
    )


def test_an_attack_that_outlasts_a_restart_stays_one_incident(air, monitor, options, incidents):
    def watch_at(time, roles, take):
        options[1] = f"gqrx_20260101_{time}_2462000000_20000000_fc.raw"
        air(roles, take).tofile(options[1])
        return [(alert["incident"], alert["mac_address"]) for alert in monitor(*options).lines]

    ((_, twin),) = watch_at("120000", TWIN, 0)
    evidence = Path("state/incidents/1/attacker.pcap").read_bytes()
    incidents("--acknowledge", 1)
    assert watch_at("120200", TWIN, 1) == []
    ((number, other),) = watch_at("120400", TWIN | {STRANGER: Role.evil_twin(3, 20)}, 2)
    assert number == 2 and other != twin
    assert Path("state/incidents/1/attacker.pcap").read_bytes() == evidence
    assert watch_at("121000", TWIN, 3) == [(3, twin)]


def test_what_was_learnt_of_another_enrolment_is_void(network, network_model):
    model, label = rffi.load_model(network_model), network.address(0)
    model.networks = model.networks[model.networks["address"] != label]
    _, enrolled_ppm, _ = Watch(model).learnt().crystals_ppm[0]
    networks = ((label, "caf\\xe9", "wpa2_personal"),)
    for moved_ppm, kept in [(0, (2.0, 0.5)), (1, (0.0, 0.0))]:
        learnt = Learnt(2.0, ((label, enrolled_ppm + moved_ppm, 0.5),), networks)
        resumed = Watch(model, learnt=learnt)
        now = resumed.learnt()
        assert (now.receiver_ppm, now.crystals_ppm[0][2]) == kept
        assert resumed.guard.policy.offences(network.address(9), *networks[0][1:])


@pytest.mark.skipif(not shutil.which("tshark"), reason="needs tshark")
def test_the_evidence_opens_in_wireshark_and_sigmf(watch, network):
    watch(TWIN)
    for side, device, least in [("attacker", NEWCOMER, 10), ("owner", 3, 4)]:
        fields = ["-ewlan.ta", "-ewlan.fcs.status", "-eradiotap.channel.freq"]
        command = ["tshark", "-n", "-owlan.check_checksum:TRUE", "-Tfields", *fields]
        packets = subprocess.check_output([*command, f"-rstate/incidents/1/{side}.pcap"], text=True)
        assert set(packets.splitlines()) == {f"{network.address(device)}\t1\t2462"}
        recording = sigmf.sigmffile.fromfile(f"state/incidents/1/{side}.sigmf-meta")
        recording.validate()
        preambles = recording.read_samples().reshape(-1, 288)
        assert len(preambles) == len(packets.splitlines()) >= least
        short, later = preambles[:, :64], preambles[:, 16:80]
        assert (abs((short * later.conj()).sum(1)) > 0.9 * (abs(short) ** 2).sum(1)).all()


@pytest.mark.parametrize("ours", [TWIN, REPLACEMENT], ids=["new address", "old address"])
def test_an_accepted_radio_is_ours_and_is_guarded(watch, incidents, network, ours):
    model = Path("lab.model").read_bytes()
    (alert,) = watch(ours).lines
    assert [each["status"] for each in incidents("--accept", 1)] == ["accepted"]
    assert watch(ours, 1).lines == []
    impostor = Role(20, address_of=NEWCOMER if ours is TWIN else 3)
    (other,) = watch(ours | {STRANGER: impostor}, 2).lines
    assert (other["alert"], other["mac_address"]) == ("spoofed_address", alert["mac_address"])
    incidents("--reopen", 1)
    assert [line["alert"] for line in watch(ours, 3).lines] == [alert["alert"]]
    assert Path("lab.model").read_bytes() == model


@pytest.mark.parametrize(
    ("role", "words"),
    [
        (Role.evil_twin(3, 1), "it has 1 sound frame"),
        (replace(Role.evil_twin(3, 20), random_addresses=True), "none of its addresses"),
    ],
)
def test_frames_that_make_no_radio_are_not_accepted(watch, incidents, role, words):
    watch({NEWCOMER: role})
    with pytest.raises(SystemExit, match=f"incident 1 cannot be accepted: {words}"):
        incidents("--accept", 1)
    with pytest.raises(SystemExit, match="state: has no incident 7"):
        incidents("--acknowledge", 1, "--accept", 7)
    assert [each["status"] for each in incidents()] == ["new"]


def test_answers_and_changed_files_are_taken_up_while_it_runs(
    air, monitor, options, network, monkeypatch, caplog
):
    monkeypatch.setattr(sentry, "LOOK_EVERY_S", 0)
    monkeypatch.setattr(keeper, "SAVE_EVERY_S", 0)
    os.mkfifo("air.cf32")
    Path("roster.csv").write_text(f"address,name\n{network.address(5)},Hall\n")
    pause = np.zeros(1 << 21, np.complex64)

    def user():
        with Path("air.cf32").open("wb") as pipe:
            pipe.write(np.r_[air(TWIN), pause].data)
            samples = Path("state/incidents/1/attacker.sigmf-data")
            wait_until(lambda: samples.exists() and samples.stat().st_size > 10 * 288 * 8)
            with closing(Store(Path("state"))) as state:
                answer(state, {1: "accepted"})
            wait_until(lambda: "incident 1 is now one of ours" in caplog.text)
            model = rffi.load_model("lab.model")
            Path("lab.model").write_text('{"format": "rffi-model"')
            wait_until(lambda: "Going on with what was read before: lab.model" in caplog.text)
            rffi.save_model(model.without(network.address(6)), "lab.model")
            Path("roster.csv").write_text(f"address,name\n{network.address(5)},Attic\n")
            wait_until(lambda: caplog.text.count("again, which has changed") == 2)
            time.sleep(0.5)
            attackers = {STRANGER: Role(20, address_of=5), 10: Role(20, address_of=6)}
            pipe.write(air(TWIN | attackers, 1).data)

    monkeypatch.setattr(keeper, "_REWRITE_AFTER_S", 0)
    threading.Thread(target=user, daemon=True).start()
    alerts = monitor(*options, "--devices", "roster.csv").lines
    told = [(alert["incident"], alert["alert"], alert["name"]) for alert in alerts]
    assert told == [(1, "evil_twin", ""), (2, "spoofed_address", "Attic")]


def test_an_alert_that_was_told_survives_kill_9(air, options, incidents):
    options[1] = "-"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*MONITOR, *options, "--format=cf32"], **pipes) as process:
        process.stdin.write(np.r_[air(TWIN), np.zeros(1 << 21, np.complex64)].data)
        process.stdin.flush()
        alert = json.loads(process.stdout.readline())
        with pytest.raises(RffiError, match="another rffi_monitor is using it"):
            keeper.Keeper(Path("state"), Records(), 20e6)
        process.send_signal(signal.SIGKILL)
    (incident,) = incidents()
    assert (incident["incident"], incident["ssid"]) == (1, alert["ssid"])
    assert Path("state/incidents/1/attacker.pcap").exists()


def test_a_full_disk_is_waited_out(monkeypatch, caplog, incidents):
    monkeypatch.setattr(keeper, "SAVE_EVERY_S", 0)
    records = Records()
    state = keeper.Keeper(Path("state"), records, 20e6)
    state.start(None)
    records.put_incident(IncidentRecord(1, {"incident": 1}, "", 0, 0, 0))
    assert state.hurry()() or state.hurry()()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
        records.put_incident(IncidentRecord(2, {"incident": 2}, "x" * (2 << 20), 0, 0, 0))
        state.hurry()
        wait_until(lambda: "not being saved: state/state.sqlite: cannot write" in caplog.text)
        assert [each["incident"] for each in incidents()] == [1]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    state.close()
    assert [each["incident"] for each in incidents()] == [1, 2]


def test_the_state_keeps_within_its_size(monkeypatch):
    monkeypatch.setattr(store, "MOST_RECORD_BYTES", 4500)
    monkeypatch.setattr(store, "MOST_EVIDENCE_BYTES", 2500)
    with closing(Store(Path(), create=True)) as state:
        state.put_incidents(IncidentRecord(n, {}, "x" * 900, 0, 0, 0) for n in range(1, 9))
        state.put_evidence((n, 1000, {}) for n in range(1, 9))
        for number in range(1, 9):
            state.evidence_folder(number).mkdir(parents=True)
        state.set_status(1, "accepted", {"alert": "evil_twin"})
        state.set_status(8, "acknowledged")
        state.prune()
        assert list(state.statuses()) == [1, 4, 5, 6, 7] and list(state.accepted()) == [1]
        assert sorted(path.name for path in Path("incidents").iterdir()) == ["6", "7"]
        assert state.highest_number() == 8


def test_the_stored_sample_opens_whole(incidents, network, network_model, monkeypatch, capfd):
    shutil.copytree(STORED, "state")
    assert [(each["alert"], each["status"]) for each in incidents("--accept", 2)] == [
        ("evil_twin", "accepted"),
        ("spoofed_address", "accepted"),
    ]
    records = Records()
    state = keeper.Keeper(Path("state"), records, 20e6)
    state.start(None)
    state.close()
    (spoof, _), radios = records.snapshot()
    assert state.first_number == 3 and spoof.traits[0].log_odds > 3 and spoof.levels_dbfs
    assert len(radios) == len(state.learnt.crystals_ppm) == 8 and radios[0].crystal_ppm
    model = with_accepted(rffi.load_model(network_model), state.accepted)
    assert len(model.labels) == 10 and network.address(NEWCOMER) in model.addresses

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    incidents_main(["state"])
    assert f'{network.address(NEWCOMER)} "{network.ssid(3)}"' in capfd.readouterr().out


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("PRAGMA user_version = 2", "its format has version 2"),
        ("PRAGMA application_id = 5", "is another program's database"),
        ("UPDATE incidents SET record = '{'", "cannot be read as the monitor's state"),
        (None, "cannot be read as the monitor's state"),
    ],
)
def test_a_damaged_state_is_refused_and_left_alone(incidents, monitor, damage, words):
    path = shutil.copytree(STORED, Path("state")) / "state.sqlite"
    if damage:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(damage)
    else:
        os.truncate(path, 10_000)
    before = path.read_bytes()
    for command in (incidents, lambda: monitor("--input=air.cf32", "--state=state")):
        with pytest.raises(SystemExit, match=f"state/state.sqlite: {words}"):
            command()
    assert path.read_bytes() == before


def test_listing_makes_no_state(incidents):
    with pytest.raises(SystemExit, match="is not there"):
        incidents()
    assert not list(Path().iterdir())
