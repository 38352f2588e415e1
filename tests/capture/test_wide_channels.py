"""Frames of 40 and 80 MHz through the commands, and the newer formats in Wireshark."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

import air
import rffi
from captures import A, capture, column, records, rows
from rffi.channels import channel_frequency_hz, wide_channels
from rffi.models.offline import facts_of
from rffi.simulate.mac import vht_a_mpdu
from rffi.simulate.modes import Mode
from rffi.simulate.transmitter import ofdm_frame


def record(modes, rate_mhz, offset_mhz=0):
    """Three frames in each mode, centred that far above the recording's centre."""
    rng, parts = np.random.default_rng(0), []
    for mode in modes * 3:
        psdu = air.mpdu(rng, 300, A)
        chains = ofdm_frame(psdu if mode.startswith("mcs") else vht_a_mpdu([psdu]), mode)
        up, down = Fraction(rate_mhz, Mode.named(mode).width_mhz).as_integer_ratio()
        padded = np.pad(np.atleast_2d(chains).sum(axis=0), (0, 40 * down))
        padded = padded[: len(padded) // down * down]
        parts.append(scipy.signal.resample(padded, len(padded) * up // down))
    samples, _ = air.line_up(parts, 100 * rate_mhz)
    samples = air.shifted(samples, (offset_mhz * 1e6 + 40e3) * 20 / rate_mhz)
    (air.noisy(rng, samples, 36) / 8).tofile("air.cf32")
    return f"--input air.cf32 --output data --sample-rate {rate_mhz}e6"


@pytest.mark.parametrize(
    ("mode", "channel", "rate_mhz", "center_mhz", "frame_mhz"),
    [
        ("he7-80mhz", 44, 80, 5210, 5210),
        ("vht5-40mhz", 44, 80, 5210, 5230),
        ("eht5-80mhz", 149, 100, 5770, 5775),
        ("vht5-80mhz-ldpc", "6g5", 90, 5982, 5985),
        ("he5-40mhz", 40, 50, 5193, 5190),
        ("mcs4-40mhz", 6, 64, 2437, 2447),
        ("mcs4-40mhz-stbc", 6, 60, 2437, 2427),
    ],
)
def test_wide_frames_give_rows_wherever_the_band_holds_them(
    mode, channel, rate_mhz, center_mhz, frame_mhz
):
    source = record([mode], rate_mhz, frame_mhz - center_mhz)
    capture(f"{source} --center-frequency {center_mhz}e6 --channel {channel}")
    found = rows("data")
    assert column(found, "format", str) == [Mode.named(mode).format_name] * 3
    assert column(found, "frequency_hz", float) == [channel_frequency_hz(channel)] * 3
    assert column(found, "frame_cfo_hz", float) == pytest.approx([40e3] * 3, abs=600)
    assert min(column(found, "frame_leak_error", float)) > 0.1


def test_a_wide_frames_preamble_says_nothing_of_the_modulator():
    capture(f"{record(['vht3-40mhz'], 40)} --center-frequency 5190e6 --channel 36")
    dataset, hardware = rffi.load_dataset("data"), rffi.feature_set("hardware")
    features = hardware.measure(dataset.preambles)
    facts = facts_of(dataset.table)
    heeded, unheeded = (
        hardware.readings(features, 5180e6, rows)["noise"] for rows in (facts, {"flaws": [""] * 3})
    )
    widened = (heeded > 100 * unheeded).all(axis=0)
    names = {trait.name for trait, is_so in zip(hardware.traits(), widened, strict=True) if is_so}
    assert names == {"image", "compression", "leak"}


def test_a_frame_wider_than_the_band_is_counted(capsys):
    source = record(["he3-80mhz"], 80)
    np.fromfile("air.cf32", np.complex64)[::2].tofile("air.cf32")  # Its outer halves fold in.
    capture(f"{source} --sample-rate 40e6 --center-frequency 5210e6 --channel 40")
    assert records("data")[0]["counters"]["he_wide"] == 3
    assert "802.11ax wider than the input's band" in capsys.readouterr().out


def test_the_monitor_hears_wide_frames_and_counts_the_others():
    record(["he3-80mhz"], 80)
    two_streams = ofdm_frame(bytes(200), "he3-80mhz", more_streams=1) / 8
    with Path("air.cf32").open("ab") as recording:
        np.pad(two_streams, 2000).astype(np.complex64).tofile(recording)
    command = [Path(sys.executable).with_name("rffi_monitor"), "--input", "air.cf32"]
    command += ["--sample-rate", "80e6", "--center-frequency", "5210e6", "--channel", "48"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    said = " ".join(run.stderr.split())
    assert "Heard 3 frames from 1 address" in said
    assert "not decoded: 1 he_multi_stream" in said


@pytest.mark.parametrize(
    ("channel", "centers_mhz"),
    [(36, [5210, 5190]), (64, [5290, 5310]), (100, [5530, 5510]), (161, [5775, 5795])],
)
def test_the_wide_channels_are_the_standards(channel, centers_mhz):
    found = wide_channels(channel_frequency_hz(channel))
    assert found == [(centers_mhz[0] * 1e6, 80e6), (centers_mhz[1] * 1e6, 40e6)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("mcs5-40mhz-ldpc-stbc", "mcs.index=5 mcs.bw=1 mcs.fec=1 mcs.stbc=1"),
        ("vht9-40mhz-ldpc", "vht.mcs.0=9 vht.bw=1 vht.coding.0=1 vht.stbc=0"),
        (
            "he7-40mhz-gi1.6",
            "he.data_3.data_mcs=7 he.data_5.data_bw_ru_allocation=1 he.data_5.gi=1 "
            "he.data_5.ltf_symbol_size=2 he.data_3.coding=1",
        ),
        ("eht9-40mhz", "present.tlv=1"),
    ],
)
def test_tshark_knows_the_newer_formats(mode, expected):
    capture(f"{record([mode], 40)} --center-frequency 5190e6 --channel 36 --pcap air.pcap")
    wanted = dict(pair.split("=") for pair in expected.split())
    fields = ["wlan.ta", "_ws.malformed", "wlan.fcs.status", *(f"radiotap.{n}" for n in wanted)]
    command = ["tshark", "-r", "air.pcap", "-o", "wlan.check_checksum:TRUE", "-Tfields"]
    lines = subprocess.check_output(command + [f"-e{name}" for name in fields], text=True)
    address, malformed, *numbers = lines.splitlines()[0].split("\t")
    numbers = [{"True": "1", "False": "0"}.get(text, text) for text in numbers]
    assert (address, malformed) == (A, "")
    assert [int(text, 0) for text in numbers] == [1, *map(int, wanted.values())]
