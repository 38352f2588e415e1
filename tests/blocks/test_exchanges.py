"""Bursts that name no sender get one where their exchange leaves no doubt, and only there."""

import numpy as np
import pmt
import pytest

import air
import bursts
from captures import A, B, C
from exchanges import DIFS, SIFS, ack, attributed, data, scene, score
from gnuradio import blocks, gr
from rffi.simulate import BusyAir, Fleet
from rffi.simulate.mac import control_frame, with_fcs

EVERYONE = "ff:ff:ff:ff:ff:ff"


def changed(frame, index, value):
    return with_fcs(frame[:index] + bytes([value]) + frame[index + 1 : -4])


def cts(receiver):
    return control_frame("cts", receiver)


RTS, BLOCK_ACK = control_frame("rts", B, A), control_frame("block_ack", A, B)
TRIGGER, MULTI_STA_BLOCK_ACK = changed(RTS, 0, 0x24), changed(BLOCK_ACK, 16, 11 << 1)
UNDECODED = bursts.ht_two_streams


def louder(rng):
    return 3 * UNDECODED(rng)


CASES = {
    "an ACK": ([data(A, B), ack(A)], [None, B]),
    "a CTS": ([RTS, cts(A), data(A, B), ack(A)], [None, B, None, B]),
    "an RTS that signals its bandwidth": ([changed(RTS, 10, 0x25), cts(A)], [None, B]),
    "an ACK to another": ([data(A, B), ack(B)], [None, None]),
    "an ACK that is late": ([data(A, B), DIFS, ack(A)], [None, None]),
    "an ACK whose gap was cut": ([data(A, B), 100, ack(A)], [None, None]),
    "an ACK after a broadcast": ([data(A, EVERYONE), ack(A)], [None, None]),
    "an ACK after a corrupt frame": ([data(A, B)[:-1] + b"?", ack(A)], [None, None]),
    "a corrupt ACK": ([data(A, B), ack(A)[:-1] + b"?"], [None, None]),
    "an ACK after an RTS": ([RTS, ack(A)], [None, None]),
    "a CTS to self": ([data(A, B), cts(A), UNDECODED], [None, None, None]),
    "a CTS after a trigger": ([TRIGGER, cts(A)], [None, None]),
    "a burst before an ACK": ([UNDECODED, ack(A)], [A, None]),
    "a burst before a BlockAck": ([UNDECODED, BLOCK_ACK], [A, None]),
    "a burst that ends inside a symbol": ([UNDECODED, SIFS - 72, BLOCK_ACK], [A, None]),
    "a burst that was cleared": ([RTS, cts(A), UNDECODED], [None, B, A]),
    "a burst with two senders": ([RTS, cts(A), UNDECODED, ack(C)], [None, B, None, None]),
    "a burst before a CTS": ([UNDECODED, cts(A)], [None, None]),
    "a burst before a late ACK": ([UNDECODED, SIFS + 60, ack(A)], [None, None]),
    "a burst before a Multi-STA BlockAck": ([UNDECODED, MULTI_STA_BLOCK_ACK], [None, None]),
    "a burst that was triggered": ([TRIGGER, UNDECODED, ack(B)], [None, None, None]),
    "a burst that may have been": ([UNDECODED, UNDECODED, ack(B)], [None, None, None]),
    "a burst that drowns the one answered": ([RTS, DIFS, louder, ack(A)], [None, None, None]),
    "bursts in a row": (
        [UNDECODED, DIFS, UNDECODED, ack(A), DIFS, UNDECODED],
        [None, A, None, None],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_sender_is_given_only_where_it_is_sure(case):
    parts, senders = CASES[case]
    assert attributed(air.receive(scene(*parts)).frames) == senders


@pytest.mark.parametrize(("mode", "sifs"), [(24, SIFS), (2, 200)])
def test_an_answer_is_measured_and_passes_the_filter_as_its_sender(mode, sifs):
    samples = scene(data(A, B), ack(A), mode=mode, gap_samples=sifs)
    frames = air.receive(samples, addresses=[B]).frames
    assert attributed(frames) == [None, B] and abs(frames["frame_cfo_hz"][1]) < 500
    assert attributed(air.receive(samples, addresses=[A]).frames) == [None, None]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("rx_freq", pmt.from_double(2412e6)),
        ("rx_time", pmt.make_tuple(pmt.from_uint64(1), pmt.from_double(0))),
    ],
)
def test_no_exchange_spans_a_jump_in_time_or_frequency(key, value):
    samples = scene(data(A, B), ack(A))
    tag = gr.python_to_tag({"offset": len(samples) - 900, "key": pmt.intern(key), "value": value})
    reception = air.receive(None, source=blocks.vector_source_c(samples, tags=[tag]))
    assert reception.outcomes == ["decoded"] * 2 and attributed(reception.frames) == [None, None]


def test_busy_air_is_labelled_rightly():
    counts = sum(score(BusyAir(Fleet(8, 3), 0.04, place, reach_m=10)) for place in range(2))
    assert counts["bursts that overlap another"] > 100
    assert counts["wrong labels"] <= 1  # Here two networks begin in step, before any is known.
    assert counts["those answers, attributed"] > 0.9 * counts["those answers, decoded"] > 90
    assert counts["two-stream bursts attributed"] > 20


def test_labels_do_not_depend_on_buffer_sizes():
    samples, _ = BusyAir(Fleet(6, 4), 0.02, reach_m=8, two_stream_share=0.6).whole()
    whole, pieces = (air.receive(samples, max_items=most).frames for most in (10**7, 200))
    assert attributed(whole) == attributed(pieces) and sum(map(bool, attributed(whole))) > 20
    assert (np.diff(whole["sample_index"]) > 0).all()


REAL_CFOS_KHZ = {
    "openofdm/conducted_*": {"e8:de:27:90:6e:42": -35},
    "openofdm/radiated_*": {"e8:de:27:90:6e:42": -34, "98:5f:d3:c7:06:27": -16},
    "radios/picoscenes_*": {"00:21:6a:b5:46:16": -33, "4c:ed:fb:a9:d7:72": -14},
    "radios/ziria*": {"84:7a:88:60:15:81": 23},
}


def with_every_gap_a_sifs(samples):
    frames = air.receive(samples).frames
    spans = frames[frames["mpdu_index"] == 0][["sample_index", "sample_count"]].tolist()
    return air.line_up([samples[max(start, 0) : start + count] for start, count in spans], SIFS)[0]


@pytest.mark.parametrize(("change", "least_labels"), [(np.asarray, 1), (with_every_gap_a_sifs, 40)])
def test_real_labels_agree_with_the_senders_crystals(outside_data, change, least_labels):
    """The gaps of all these recordings were cut or padded."""
    misses_khz = []
    for pattern, cfo_khz in REAL_CFOS_KHZ.items():
        for path in outside_data.glob(f"{pattern}.cs16"):
            frames = air.receive(change(air.read_cs16(path))).frames
            for cfo_hz, sender in zip(frames["cfo_hz"], attributed(frames), strict=True):
                if sender:
                    misses_khz.append(abs(cfo_hz / 1e3 - cfo_khz[sender]))
    assert len(misses_khz) >= least_labels and max(misses_khz) < 2
