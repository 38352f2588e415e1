"""What frames say of their senders and networks, from the air to a loaded dataset."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rffi
from air import line_up, noisy
from captures import A, capture
from rffi.simulate.mac import with_fcs
from rffi.simulate.transmitter import legacy_frame
from rffi.ssid import announced_networks, ssid_text

PSK, SAE, DOT1X, OWE = 2, 8, 1, 18


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def frame(control, body=b""):
    addresses = b"\xff" * 6 + bytes.fromhex(A.replace(":", "")) * 2
    return with_fcs(struct.pack("<HH18sH", control, 0, addresses, 0) + body)


def element(number, body):
    return bytes([number, len(body)]) + body


def ssid(name):
    return element(0, name)


def rsn(*suites):
    listed = b"".join(b"\0\x0f\xac" + bytes([suite]) for suite in suites)
    ciphers = bytes.fromhex("0100 000fac04 0100 000fac04")
    return element(48, ciphers + struct.pack("<H", len(suites)) + listed + bytes(2))


def beacon(*elements, privacy=False, control=0x80, ht_control=b""):
    fixed = struct.pack("<QHH", 0, 100, 1 + 16 * privacy)
    return frame(control, ht_control + fixed + b"".join(elements))


def profile(name, *elements, privacy=True):
    capability = element(83, bytes([1 + 16 * privacy, 0]))
    return element(0, capability + ssid(name) + element(85, b"\1\1\0") + b"".join(elements))


def multiple(*profiles):
    return element(71, b"\4" + b"".join(profiles))


def captured(mpdus, options=""):
    bursts = [legacy_frame(np.frombuffer(mpdu, np.uint8)[None], 24)[0] for mpdu in mpdus]
    samples = noisy(np.random.default_rng(0), line_up(bursts, 300)[0], 30)
    (samples * np.float32(0.1)).tofile("air.cf32")
    capture(f"--input air.cf32 --output data {options}")
    return rffi.load_dataset("data").table


WPA = element(221, bytes.fromhex("0050f201 0100 0050f202 0100 0050f202 0100 0050f202"))
NOT_INHERITED = element(255, bytes([56, 1, 48, 0]))
SOUND = [
    (beacon(ssid(b"cafe")), "cafe", "open"),
    (beacon(ssid(b"old"), privacy=True, control=0x50), "old", "wep"),
    (beacon(ssid(b"a"), rsn(PSK, SAE), privacy=True), "a", "wpa2_personal wpa3_personal"),
    (beacon(ssid(b"b"), rsn(DOT1X), WPA, privacy=True), "b", "wpa wpa2_enterprise"),
    (beacon(ssid(b"c"), rsn(OWE, 77), privacy=True), "c", "owe other"),
    (beacon(ssid(b"ht"), control=0x8080, ht_control=b"\1\1\1\1"), "ht", "open"),
    (
        beacon(
            ssid(b"main"),
            multiple(profile(b"staff"), profile(b"guest", NOT_INHERITED, privacy=False)),
            multiple(profile(b"lab", rsn(SAE))),
            rsn(PSK),
            privacy=True,
        ),
        "main|staff|guest|lab",
        "wpa2_personal|wpa2_personal|open|wpa3_personal",
    ),
]
ODD = [
    (beacon(element(221, bytes(255)), ssid(b"late"), ssid(b"second")), "late|second", "open|open"),
    (beacon(ssid(bytes(7))), "", "open"),
    (beacon(ssid(b" "), multiple(profile(b"x", privacy=False))), "|x", "open|open"),
    (beacon(ssid(b"x" * 33)), "", "open"),
    (beacon(ssid(b"cut short")[:-1]), "", "open"),
    (
        beacon(multiple(profile(b"split")), multiple(element(0, rsn(SAE)))),
        "|split",
        "open|wpa3_personal",
    ),
    (beacon(*[ssid(b"n")] * 17), "n|" * 16, "open|" * 16 + "unlisted"),
    (frame(0x40, ssid(b"asked for")), "", ""),
    (frame(0x00, bytes(4) + ssid(b"joined")), "", ""),
]


def test_announced_networks_are_listed_and_no_others():
    mpdus, *expected = zip(*SOUND, *ODD, strict=True)
    table = captured(mpdus)
    assert [tuple(table["ssid"]), tuple(table["security"])] == expected


def test_wireshark_finds_the_same_ssids():
    table = captured([mpdu for mpdu, _, _ in SOUND], "--pcap air.pcap")
    command = ["tshark", "-rair.pcap", "-Tfields", "-ewlan.ssid"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    for cell, line in zip(table["ssid"], lines, strict=True):
        names = cell.split("|")
        assert line.split(",") in (names, [name.encode().hex() for name in names])


def test_roles_and_frames_that_act_on_stations():
    cases = [
        (beacon(ssid(b"a")), "access_point", ""),
        (beacon(ssid(b"a"), element(37, b"\1\6\1")), "access_point", "channel_switch"),
        (beacon(element(60, bytes(4)), control=0x50), "access_point", "channel_switch"),
        (frame(0xD0, b"\0\4" + element(37, b"\1\6\1")), "", "channel_switch"),
        (frame(0xD0, b"\4\4" + bytes(4)), "", "channel_switch"),
        (frame(0x40D0, b"\0\4" + bytes(16)), "", ""),
        (frame(0xD0, b"\3\0" + bytes(7)), "", ""),
        (frame(0xC0, b"\1\0"), "", "disconnect"),
        (frame(0xA0, b"\1\0"), "", "disconnect"),
        (frame(0x10, bytes(6)), "access_point", ""),
        (frame(0x40), "client", ""),
        (frame(0x0108), "client", ""),
        (frame(0x0288, bytes(2)), "access_point", ""),
        (frame(0x0308, bytes(6)), "", ""),
    ]
    mpdus, *expected = zip(*cases, strict=True)
    table = captured(mpdus)
    assert [tuple(table["role"]), tuple(table["acts_on_station"])] == expected


HOSTILE = [b"=cmd|' /C calc'!A0", b"007", b"NA", b'a,"b";]\r\n', b"'=x", b" pad ", b"\xff\\x41"]


@pytest.mark.parametrize("names", [[*HOSTILE, "\N{MINUS SIGN}".encode()], [b"a;b"] * 5, [b"1e3"]])
def test_hostile_ssids_stay_text_through_pandas_and_a_resumed_capture(names):
    mpdus = [beacon(ssid(name)) for name in names]
    captured(mpdus)
    (path,) = Path("data").glob("*.csv")
    resaved = pd.read_csv(path)
    assert not resaved["ssid"].str.match("[-=+@]").any()
    resaved.to_csv(path, index=False)
    table = captured(mpdus)
    networks = map(announced_networks, table["ssid"], table["security"])
    assert [network.ssid for (network,) in networks] == names


@given(st.binary(max_size=32) | st.text("\\x0é\n| ", max_size=8).map(str.encode))
def test_an_ssid_as_text_is_printable_and_loses_nothing(name):
    text = ssid_text(name)
    assert text.isprintable() and text == text.strip()
    assert announced_networks(text, "open") == ((name, {"open"}),)
