"""Channel estimates and the sets of samples: offline, exported and live."""

import numpy as np
import pandas as pd
import pmt
import pytest

import rffi
from air import noisy, read_cs16, receive
from captures import scene
from dataset_files import A, B, noise, write_capture
from gnuradio import blocks, gr
from gnuradio import rffi as radio
from rffi.cli.classify import main as classify
from rffi.features.channel import equalised_preambles
from rffi.preamble import SUBCARRIERS, training_fields

TIME = np.arange(-32, 288)
ESP32_TRANSIENT_HZ = 165e3 * np.exp(-TIME / 46) * np.sin(0.025 * (92 - TIME))


def sent(cfo_hz):
    phase = 2 * np.pi * np.cumsum(cfo_hz + ESP32_TRANSIENT_HZ) / 20e6
    return training_fields() * np.exp(1j * (phase - phase[32 + 224]))


def through(taps, samples):
    return np.convolve(samples, taps)[32:320]


def error_db(values, expected):
    return 10 * np.log10(np.mean(abs(values - expected) ** 2) / np.mean(abs(expected) ** 2))


def echoes(rng, longest):
    taps = np.zeros(longest + 1, complex)
    taps[[0, 2, longest]] = [1, 0.5, 0.4] * np.exp(2j * np.pi * rng.random(3))
    return taps


@pytest.mark.parametrize("cfo_hz", [-230e3, -16e3, 0, 90e3])
@pytest.mark.parametrize("longest", [5, 12])
def test_the_estimate_is_the_channel(cfo_hz, longest):
    rng = np.random.default_rng(longest)
    taps = echoes(rng, longest)
    received = 300 * noisy(rng, through(taps, sent(cfo_hz)) + 2 - 1j, 45)
    frequencies = SUBCARRIERS / 64 + cfo_hz / 20e6
    expected = 300 * np.exp(-2j * np.pi * np.outer(frequencies, np.arange(len(taps)))) @ taps
    assert error_db(rffi.channel_estimates(received), expected) < -32


def test_equalising_leaves_what_was_sent():
    rng = np.random.default_rng(0)
    received = [noisy(rng, through(echoes(rng, 6), sent(-30e3)), 45) * 0.01 for _ in range(8)]
    assert error_db(equalised_preambles(received), sent(-30e3)[32:]) < -24


def test_rows_without_a_preamble_give_nan():
    preambles = noise(3)
    preambles[0], preambles[1, 5] = 0, np.nan
    assert np.isnan(rffi.channel_estimates(preambles)).all(axis=1).tolist() == [True, True, False]
    assert rffi.channel_estimates(preambles[:0]).shape == (0, 52)
    with pytest.raises(rffi.RffiError, match="from_arrays"):
        rffi.channel_estimates(noise(3, samples=320))


def test_a_real_cable_is_steady_and_smooth(outside_data):
    frames = receive(read_cs16(outside_data / "openofdm/conducted_dot11a_24mbps.cs16")).frames
    frames = frames[frames["selected"] & (frames["transmitter_address"] == 0xE8DE27906E42)]
    gains = rffi.channel_estimates(frames["preamble"])
    assert len(gains) > 3
    assert error_db(abs(gains), abs(gains).mean(axis=0)) < -28
    assert error_db(gains[:, :24] * gains[:, 2:26], gains[:, 1:25] ** 2) < -20


@pytest.mark.parametrize("output", ["csi", "csi.parquet"])
def test_the_export_has_address_and_time(tmp_path, output):
    write_capture(tmp_path / "data", A, noise(4))
    classify(f"features {tmp_path}/data --features csi --output {tmp_path / output}".split())
    read = pd.read_csv if output == "csi" else pd.read_parquet
    table = read(next(tmp_path.glob("csi/*"), tmp_path / output))
    assert table[["MAC_address", "time_s"]].iloc[2].tolist() == [A, 0.25]
    parts = np.ascontiguousarray(table.loc[:, "csi_m26_re":"csi_p26_im"], np.float32)
    np.testing.assert_array_equal(parts.view(np.complex64), rffi.channel_estimates(noise(4)))


def test_raw_features_are_the_samples_at_unit_power():
    table = rffi.feature_set("raw").transform(noise(3) * np.float32([[1], [1e-3], [3e4]]))
    expected = noise(3) / np.sqrt(np.mean(abs(noise(3)) ** 2, axis=1, keepdims=True))
    np.testing.assert_allclose(table["raw_7_im"], expected[:, 7].imag, 1e-5)


def test_the_same_on_pdus_and_in_a_plot():
    samples = np.convolve(scene([A, B, A])[0], [1, 0, 0.5j]).astype(np.complex64)
    graph, receiver = gr.top_block(), radio.receiver()
    state, plots, heard = radio.channel_state(), radio.frame_plots(1), blocks.message_debug()
    drawn = [blocks.vector_sink_f(size) for size in (288, 1, 52)]
    graph.connect(blocks.vector_source_c(samples), receiver, state)
    graph.connect(receiver, plots)
    graph.msg_connect(state, "csi", heard, "store")
    for port, sink in enumerate(drawn):
        graph.connect((plots, port), sink)
    graph.run()

    frames = receive(samples).frames
    expected = rffi.channel_estimates(frames["preamble"])
    facts, gains = zip(*(pmt.to_python(heard.get_message(i)) for i in range(3)), strict=True)
    np.testing.assert_allclose(gains, expected, atol=1e-6)
    for name in ("transmitter_address", "time_s", "sample_index"):
        assert [fact[name] for fact in facts] == frames[name].tolist()
    power = abs(expected[-1]) ** 2
    np.testing.assert_allclose(
        drawn[2].data()[-52:], 10 * np.log10(power / power.mean()), atol=1e-3
    )
