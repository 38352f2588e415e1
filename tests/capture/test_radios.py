"""Radios are stand-ins, but for the real drivers' errors. Nothing here can reach the network."""

import contextlib
import os
import pickle
import pty
import re
import sys
import time
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.signal

import stand_in_radios
from captures import (
    COMMAND,
    A,
    B,
    C,
    capture,
    column,
    finish,
    record_scene,
    records,
    row_count,
    rows,
    scene,
    start,
    wait_until,
)
from gnuradio.rffi.capture import display
from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.inputs.opening import open_input
from gnuradio.rffi.inputs.options import InputOptions
from gnuradio.rffi.inputs.radios import driver, radio_input
from gnuradio.rffi.inputs.radios.arguments import soapy_arguments, uhd_arguments
from gnuradio.rffi.inputs.reception import Reception
from rffi import output_file
from rffi.dataset.folder import Device
from stand_in_radios import PacedSource

QUIET_AIR = scene([A, B], gap_samples=100_000)[0]


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in(samples=QUIET_AIR, **options):
        return stand_in_radios.plug_in(monkeypatch, PacedSource(samples, **options))

    return plug_in


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(radio_input, "SILENCE_LIMIT_S", 1.0)
    monkeypatch.setattr(driver, "CLOSING_LIMIT_S", 0.5)


def test_b210_defaults_are_set_and_read_back(plug_in):
    radio = plug_in()
    capture("--uhd type=b200 --output data --duration 0.01")
    assert radio.calls["set_rx_agc"] == (False, 0)
    assert records("data")[0]["source"] == {
        "kind": "uhd",
        "arguments": "type=b200,master_clock_rate=40000000,num_recv_frames=512",
        "device": {"mboard_id": "B210", "mboard_serial": "STANDIN"},
        "sample_rate_hz": 20e6,
        "resampled_to_hz": None,
        "frequency_hz": 2437e6,
        "lo_offset_hz": 10.5e6,
        "master_clock_rate_hz": 40e6,
        "clock_source": "internal",
        "bandwidth_hz": 41e6,
        "gain_db": 38,
        "antenna": "RX2",
        "agc": False,
        "auto_dc_offset": True,
        "auto_iq_balance": True,
        "channels_hz": [2437e6],
        "channel_bandwidth_hz": 20e6,
        "swap_iq": False,
    }
    assert float(rows("data")[0]["time_s"]) == pytest.approx(radio.epoch_s + 0.005, abs=1e-6, rel=0)


def test_the_users_settings_win(plug_in):
    plug_in()
    capture(
        "--uhd type=b200,master_clock_rate=20e6 --channel 36 --gain 20.4 --antenna TX/RX "
        f"--output data --mac {A} --count 2"
    )
    source = records("data")[0]["source"]
    assert (source["frequency_hz"], source["gain_db"], source["antenna"]) == (5180e6, 20, "TX/RX")
    assert source["lo_offset_hz"] == 0
    assert row_count("data") == 2


@pytest.mark.parametrize("gain_db", [None, 0, 52, 102])
def test_a_hackrfs_amplifier_stays_off(plug_in, gain_db):
    radio = plug_in(tagged=False)
    gain = "" if gain_db is None else f"--gain {gain_db}"
    capture(f"--soapy driver=hackrf --channel 14 --output data --mac {B} --count 1 {gain}")
    gains, source = radio.parts["gain"], records("data")[0]["source"]
    assert gains.keys() == {"AMP", "LNA", "VGA"}
    assert gains["AMP"] == gains["LNA"] % 8 == gains["VGA"] % 2 == 0
    assert source["gain_db"] == (50 if gain_db is None else gain_db)
    assert (source["frequency_hz"], source["bandwidth_hz"], source["agc"]) == (2484e6, 20e6, False)
    assert source["device"]["serial"] == rows("data")[0]["receiver"] == "SOAPY1"


@pytest.mark.parametrize(
    ("name", "nco_hz", "antenna"), [("lime", -10.5e6, "LNAH"), ("uhd", 10.5e6, "RX")]
)
def test_a_radio_with_an_nco_gets_an_offset_and_todays_date(plug_in, name, nco_hz, antenna):
    radio = plug_in({2437e6: QUIET_AIR})
    capture(f"--soapy driver={name} --output data --mac {A} --count 1 --receiver roof --duration 2")
    assert records("data")[0]["source"]["antenna"] == antenna
    assert radio.parts["frequency"] == {"RF": 2447.5e6, "BB": nco_hz}
    assert radio.calls["set_bandwidth"] == (0, 41e6)
    (row,) = rows("data")
    assert (float(row["frequency_hz"]), row["receiver"]) == (2437e6, "roof")
    assert float(row["time_s"]) == pytest.approx(time.time(), abs=60)


def test_a_radio_with_no_nco_has_its_offset_undone(plug_in):
    fast = scipy.signal.resample_poly(scene([A], gap_samples=5000)[0], 9, 4)
    radio = plug_in(fast * np.exp(-2j * np.pi * 10.5 / 45 * np.arange(len(fast))))
    capture(
        f"--soapy driver=bladerf --sample-rate 45e6 --output data --mac {A} --count 1 --duration 2"
    )
    assert radio.parts["frequency"] == {"RF": 2447.5e6}
    assert column(rows("data"), "frequency_hz", float) == [2437e6]


def test_a_pluto_gets_its_filter_and_its_silent_losses_are_counted(plug_in, capfd):
    radio = plug_in(tagged=False, gaps={6_000_000: 4_000_000})
    capture("--soapy driver=plutosdr --output data --duration 1")
    assert radio.calls["set_bandwidth"] == (0, 20e6)
    assert records("data")[0]["counters"]["dropped_samples"] > 3_000_000
    printed = capfd.readouterr()
    assert "Overflows:" in printed.out and "searches the local network" in printed.err


def test_several_channels_choose_a_radios_centre_and_rate(plug_in):
    plug_in()
    capture("--uhd type=b200 --channel 1 6 --output data --duration 0.001")
    source = records("data")[0]["source"]
    assert (source["frequency_hz"], source["sample_rate_hz"]) == (2424.5e6, 45e6)


@pytest.mark.parametrize(("good_starts", "message"), [(0, "lime': no buffer"), (1, "no samples")])
def test_a_driver_that_throws_as_it_starts(plug_in, impatient, good_starts, message):
    plug_in(good_starts=good_starts)
    with pytest.raises(SystemExit, match=message):
        capture("--soapy driver=lime --output data")


@pytest.mark.parametrize(
    ("arguments", "granted_rate_hz", "message"),
    [
        ("", 20.48e6, "granted a sample rate of 20.48 MS/s, not 20"),
        ("--frequency 6.5e9", None, "tuned to 6000 MHz, not 6500"),
        ("--gain 90", None, "--gain 90 is outside 0 to 76 dB"),
        ("--antenna rx9", None, "not one of TX/RX, RX2"),
        ("--sample-rate 10e6", None, "too low"),
        ("--channel 1 6 11", None, "70 MS/s is above the 61.44 of a B200"),
    ],
)
def test_what_the_radio_cannot_do_is_an_error(plug_in, arguments, granted_rate_hz, message):
    plug_in(granted_rate_hz=granted_rate_hz)
    with pytest.raises(SystemExit, match=message):
        capture(f"--uhd type=b200 --output data {arguments}")
    assert not Path("data").exists()


@pytest.mark.parametrize("factor", [1, 2])
def test_a_frame_across_an_overflow_is_dropped_and_later_times_stay_right(plug_in, capsys, factor):
    samples, starts = scene([A] * 6, length_bytes=200)
    samples = scipy.signal.resample_poly(samples, factor, 1).astype(np.complex64)
    samples = np.pad(samples, (0, 100_000))
    gap = (starts[1] + 1000) * factor, (starts[2] - starts[1]) * factor
    radio = plug_in(samples, gaps=[gap])
    capture(f"--uhd type=b200 --sample-rate {20e6 * factor} --output data --mac {A} --count 4")
    times_s = np.array(column(rows("data"), "time_s", float)) - radio.epoch_s
    np.testing.assert_allclose(times_s, starts[[0, 3, 4, 5]] / 20e6, atol=1e-6)
    counters = records("data")[0]["counters"]
    assert (counters["overflows"], counters["overflow"]) == (1, 1)
    assert counters["dropped_samples"] == pytest.approx(gap[1] / factor, abs=1)
    assert "Overflows: 1," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("source", "unplugged", "message"),
    [
        ("--uhd type=b200", ("work", "stop", "release"), "the radio's stream broke off"),
        ("--uhd type=b200", ("release",), "no samples came from the radio"),
        ("--soapy driver=bladerf", ("stop",), "no samples came from the radio"),
        ("--soapy driver=bladerf", ("hang",), "no samples came from the radio"),
    ],
)
def test_unplugging_is_an_error_and_the_rows_are_kept(
    plug_in, impatient, source, unplugged, message
):
    radio = plug_in(last_sample=2 * len(QUIET_AIR), unplugged=unplugged)
    with pytest.raises(SystemExit, match=message):
        capture(f"{source} --output data --mac {A}")
    assert row_count("data") >= 1 and records("data")[0]["status"] == "failed"
    assert not is_running(radio.pid)


def test_a_driver_that_dies_or_hangs_while_it_opens(monkeypatch, impatient):
    monkeypatch.setattr(driver, "OPENING_LIMIT_S", 1.0)
    for program, message in [
        ("sys.exit(1)", "failed"),
        ("import time; time.sleep(60)", "did not answer"),
    ]:
        monkeypatch.setattr(driver, "PROGRAM", program)
        with pytest.raises(SystemExit, match=f"'type=b200': its driver {message}"):
            capture("--uhd type=b200 --output data")


def test_the_driver_does_not_outlive_a_killed_capture():
    QUIET_AIR.tofile("air.cf32")
    command = [sys.executable, stand_in_radios.__file__, "air.cf32", "inf"]
    process = start("--uhd type=b200 --output data", command, env=os.environ | {"TMPDIR": "."})
    wait_until(lambda: row_count("data"))
    pid = pickle.loads(next(Path().glob("*/report")).read_bytes())["pid"]
    process.kill()
    assert "Traceback" not in finish(process)[1]
    wait_until(lambda: not is_running(pid))


def test_a_stuck_wireshark_does_not_stop_a_live_capture(plug_in, monkeypatch, capsys):
    monkeypatch.setattr(output_file, "PATIENCE_S", 0.1)
    plug_in(scene([A] * 50)[0])
    os.mkfifo("pipe")
    stuck = os.open("pipe", os.O_RDWR)
    capture(f"--uhd type=b200 --output data --pcap pipe --mac {A} --count 3000")
    os.close(stuck)
    assert row_count("data") == 3000
    assert "The reader of pipe has stopped reading" in capsys.readouterr().err


@pytest.mark.parametrize("source", ["--uhd type=b200,serial=ABSENT", "--soapy driver=absent"])
def test_the_real_drivers_with_no_device(source):
    status, printed = finish(start(f"{source} --output data"))
    assert status == 1
    assert "no device found" in printed
    assert "Traceback" not in printed
    assert not Path("data").exists()


def test_only_the_users_own_arguments_can_start_a_network_search():
    for text in ("", "serial=31A", "type=", "name=lab, num_recv_frames=64"):
        assert uhd_arguments(text, 20e6)["type"] == "b200"
    assert uhd_arguments("type=x300", 20e6) == {"type": "x300"}
    assert soapy_arguments("driver=uhd", 20e6)["type"] == "b200"
    with pytest.raises(ValueError, match="name the driver"):
        soapy_arguments("serial=1", 20e6)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_each_device_in_turn(capfd):
    """The commands transmit into a pipe: A does, B never, and C's command fails."""
    record_scene(f"{A}.cf32", [A] * 5)
    Path("roster.csv").write_text(f"address,name\n{A},$(touch ran)\n{B},mute\n{C},broken\n")
    os.mkfifo("air.cf32")
    held_open = os.open("air.cf32", os.O_RDWR)
    command = (
        'echo "$RFFI_DEVICE_NUMBER $RFFI_NAME" >>turns; test "$RFFI_NAME" != broken || exit 3; '
        'cat "$RFFI_ADDRESS.cf32" >air.cf32; sleep 60 & echo $! >>children; wait'
    )
    options = "--input air.cf32 --output data --devices roster.csv --count 3 --device-timeout 1.5"
    capture([*options.split(), "--each-device", command])
    printed = capfd.readouterr()
    assert Path("turns").read_text() == "1 $(touch ran)\n2 mute\n3 broken\n"
    assert not Path("ran").exists()
    assert row_count("data") == 3
    assert f"{B}: 0 of 3 rows, timed out" in printed.err
    assert f"{C}: 0 of 3 rows, its command failed with status 3" in printed.err
    assert re.search(f"Fell short: 2 of 3.*\n.*{B}.*mute\n.*{C}", printed.out)
    assert not any(map(is_running, Path("children").read_text().split()))

    capture([*options.split(), "--each-device", "echo $RFFI_ADDRESS >>again; false"])
    assert Path("again").read_text().split() == [B, C]
    os.close(held_open)


def test_the_command_does_not_outlive_a_killed_capture():
    command = [*COMMAND, "--each-device", "echo $$ >draft; mv draft pid; exec sleep 60"]
    process = start(f"--input - --output data --mac {A} --count 1", command)
    wait_until(Path("pid").exists)
    process.kill()
    finish(process)
    wait_until(lambda: not is_running(Path("pid").read_text().strip()))


def test_the_displays_work_does_not_grow_with_the_folder():
    devices = {str(n): Device(str(n), n, added=n == 77) for n in range(20_000)}
    looked_at = []
    folder = SimpleNamespace(devices=devices, is_full=lambda d: bool(looked_at.append(d)))
    progress = display.Progress(SimpleNamespace(folder=folder), [], 20e6)
    for _ in range(20):
        looked_at.clear()
        progress.scan()
        assert len(looked_at) < 1100
    assert progress.devices(1, None) == ([devices["77"]], 19_999)


def test_an_unplugged_radio_is_let_go_and_its_sink_serves_the_next(plug_in):
    sink = feature_sink("data")
    for seed in (1, 2):
        air = scene([A], seed=seed, gap_samples=100_000)[0]
        plug_in(air, last_sample=len(air), unplugged=("work", "stop"))
        reception = Reception(open_input(InputOptions(uhd="type=b200")))
        reception.attach(sink)
        assert "broke off" in str(reception.receive([]))
        assert row_count("data") == seed
        source = weakref.ref(reception.input)
        del reception
        assert source() is None


def test_a_terminal_gets_a_live_table_and_a_log_gets_plain_lines():
    QUIET_AIR.tofile("air.cf32")
    Path("roster.csv").write_text(f"address,name\n{A},[bold]left\n{C},silent\n")
    command = [sys.executable, stand_in_radios.__file__, "air.cf32", "inf"]
    options = "--uhd type=b200 --devices roster.csv --count 5 --duration 1.3 --output"
    status, logged = finish(start(f"{options} logged", command))
    assert status == 0
    assert re.search(f"frames/s, SNR \\d+ dB, 5 rows added, 0 overflows.*{A} 5/5, {C} 0/5", logged)
    assert "\x1b" not in logged

    terminal, process_side = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "110", "LINES": "30"}
    process = start(f"{options} shown", command, stderr=process_side, env=environment)
    os.close(process_side)
    shown = b""
    with contextlib.suppress(OSError):  # Reading fails when the other side has closed.
        while piece := os.read(terminal, 1 << 16):
            shown += piece
    os.close(terminal)
    assert b"Rows added: 5" in process.communicate()[0]
    assert re.search(rf"{A} +\[bold\]left.*5/5 +\d+ dB", shown.decode())
    assert "1 of 2 devices full" in shown.decode()
