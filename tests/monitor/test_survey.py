import os
import pty
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from air import line_up, noisy
from rffi.monitoring import survey
from rffi.simulate import Campaign, Fleet, Role, Traffic, write_recording
from rffi.simulate.mac import with_fcs
from rffi.simulate.transmitter import legacy_frame

ESPRESSIF, RANDOM, EVERYONE = "24:d7:eb:00:00:0a", "26:d7:eb:00:00:0b", "ff:ff:ff:ff:ff:ff"
BEACON, TO_NETWORK = 0x0080, 0x0108
RATES = bytes.fromhex("01028c12")


def frame(control, receiver, transmitter, body=b""):
    addresses = bytes.fromhex((receiver + transmitter * 2).replace(":", ""))
    return with_fcs(struct.pack("<HH18sH", control, 0, addresses, 0) + body)


def beacon(ssid, address=ESPRESSIF):
    return frame(BEACON, EVERYONE, address, bytes(12) + bytes([0, len(ssid)]) + ssid + RATES)


def record(*mpdus):
    bursts = [legacy_frame(np.frombuffer(mpdu, np.uint8)[None], 12)[0] for mpdu in mpdus]
    samples = noisy(np.random.default_rng(0), line_up(bursts, 300)[0], 30)
    (samples * np.float32(0.1)).tofile("air.cf32")


def test_the_survey_names_vendor_role_network_channel_and_level(monitor):
    record(*[beacon("Café".encode())] * 3, frame(TO_NETWORK, ESPRESSIF, RANDOM, bytes(20)))
    Path("roster.csv").write_text(f"{RANDOM},Phone\n")
    result = monitor("--input", "air.cf32", "--channel", 36, "--devices", "roster.csv")
    keys = ("mac_address", "name", "vendor", "role", "ssid", "channel", "frames")
    assert [tuple(map(line.get, keys)) for line in result.lines] == [
        (ESPRESSIF, None, "Espressif Inc.", "access_point", "Café", 36, 3),
        (RANDOM, "Phone", None, "client", "Café", 36, 1),
    ]
    assert result.lines[0]["level_dbfs"] == pytest.approx(-20, abs=0.5)
    assert re.search(rf"{ESPRESSIF} +Espressif Inc. +AP +Café +36 +-20 +3", result.log)


def test_a_flood_is_one_radio_and_pushes_out_no_regular(monitor, monkeypatch):
    monkeypatch.setattr(survey, "MOST_ADDRESSES", 200)
    fleet = Fleet(4, seed=4, addresses_per_radio=2)
    roles = {device: Role(8, during=(0, 0.01)) for device in range(3)} | {3: Role.flood(500)}
    write_recording("air.cf32", Campaign(fleet, 0, roles=roles), Traffic(["24"], gap_us=16))
    result = monitor("--input", "air.cf32")
    radios = {line["mac_address"]: line["radio"] for line in result.lines}
    assert len(radios) == 200 and "306 addresses forgotten" in result.log
    regulars = [{radios.pop(fleet.address(device, n)) for n in (0, 1)} for device in range(3)]
    assert sorted(map(sorted, regulars)) == [[2], [3], [4]]
    assert set(radios.values()) == {1} and len(result.log.splitlines()) < 25


def test_a_terminal_shows_a_live_table_and_obeys_no_ssid():
    record(beacon(b"\x1b]0;x\x07[red]\n\xff" + "\u202e\u009b".encode()))
    reader, terminal = pty.openpty()
    command = [sys.executable, "-c", "from gnuradio.rffi.cli.monitor import main; main()"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "150"}
    with subprocess.Popen(
        [*command, "--input", "-"],
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
        env=environment,
    ) as process:
        os.close(terminal)
        process.stdin.write(Path("air.cf32").read_bytes() + bytes(8 << 20))
        process.stdin.flush()
        shown = b""
        while rb"\x1b]0;x\x07[red]\x0a\xff\xe2\x80\xae\xc2\x9b" not in shown:
            shown += os.read(reader, 1 << 16)
    os.close(reader)
    assert process.returncode == 0 and b"\x1b]0" not in shown


def test_silence_is_said(monitor):
    noisy(np.random.default_rng(0), np.zeros(50_000, np.complex64), 30).tofile("air.cf32")
    result = monitor("--input", "air.cf32")
    assert result.lines == [] and "Deaf: no frame" in result.log
