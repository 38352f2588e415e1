"""802.11b through `rffi_capture`: its own file of rows, the frame log and the pcap file."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import air
import rffi
from captures import A, B, capture, column, table

TRAFFIC = [(A, 1), (A, 12), (B, "5.5-short"), (A, "2-short"), (B, 11), (A, 54)]
FORMATS = ["dsss", "legacy", "dsss", "dsss", "dsss", "legacy"]
RATES_MBPS = [1, 12, 5.5, 2, 11, 54]


@pytest.fixture
def starts():
    rng = np.random.default_rng(0)
    sent = [air.modulate(air.mpdu(rng, 60, address), mode, rng) for address, mode in TRAFFIC]
    samples, starts = air.line_up(sent, 300)
    (air.noisy(rng, air.shifted(samples, 40e3), 30) / 8).tofile("air.cf32")
    capture("--input air.cf32 --channel 11 --output data --frame-log log.csv --pcap air.pcap")
    return starts.tolist()


def test_rows_stand_in_a_file_of_their_own_and_load_with_the_others(starts):
    indices = {p.name: column(table(p), "sample_index") for p in Path("data").glob("24_*.csv")}
    assert indices == {
        "24_d7_eb_00_00_0a_pre.csv": [starts[1], starts[5]],
        "24_d7_eb_00_00_0a_dsss.csv": [starts[0], starts[3]],
        "24_d7_eb_00_00_0b_dsss.csv": [starts[2], starts[4]],
    }
    dataset = rffi.load_dataset("data")
    rows = dataset.table.sort_values("sample_index")
    assert list(rows["format"]) == FORMATS
    assert rows["frame_cfo_hz"].to_numpy() == pytest.approx(40e3, abs=300)
    is_dsss = dataset.table["format"] == "dsss"
    assert list(np.isnan(dataset.preambles).all(axis=1)) == list(is_dsss)
    assert list(dataset.table["frame_transient_16_hz"].notna()) == list(is_dsss)


def test_the_frame_log_and_the_pcap_file_hold_both_families_in_order(starts):
    log = table("log.csv")
    assert column(log, "sample_index") == starts
    assert column(log, "format", str) == FORMATS
    assert column(log, "rate_mbps", float) == RATES_MBPS

    fields = "radiotap.datarate radiotap.flags.preamble radiotap.channel.flags.cck wlan.fcs.status"
    command = ["tshark", "-rair.pcap", "-owlan.check_checksum:TRUE", "-Tfields"]
    command += [f"-e{name}" for name in fields.split()]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    words = printed.replace("True", "1").replace("False", "0").split()
    rate, is_short, is_cck, fcs_is_good = np.array(words, float).reshape(-1, 4).T
    assert list(rate) == RATES_MBPS
    assert list(is_short) == [0, 0, 1, 1, 0, 0]
    assert list(is_cck) == [name == "dsss" for name in FORMATS]
    assert fcs_is_good.all()
