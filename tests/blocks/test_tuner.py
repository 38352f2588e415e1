"""The tuner must leave a fingerprint as it was: an exact shift, a flat band and no delay."""

import numpy as np
import pmt
import pytest
import scipy.signal
from gnuradio.rffi.rffi_python import channel_filter
from hypothesis import given, settings
from hypothesis import strategies as st

from gnuradio import blocks, gr, rffi
from gnuradio.rffi.tuner import TAIL_SAMPLES
from rffi.errors import RffiError


def through(block, samples, tags=(), max_items=100_000):
    tags = [gr.tag_utils.python_to_tag((at, pmt.intern(k), pmt.to_pmt(v))) for at, k, v in tags]
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(blocks.vector_source_c(samples, tags=tags), block, sink)
    graph.run(max_items)
    seen = [(tag.offset, str(tag.key), pmt.to_python(tag.value)) for tag in sink.tags()]
    return np.array(sink.data(), np.complex64), seen


def tone(frequency_hz, rate_hz, count):
    return np.exp(2j * np.pi * frequency_hz / rate_hz * np.arange(count))


def half_band(rng, pairs):
    side = np.kron(rng.standard_normal(pairs) / pairs, [1, 0])[:-1].tolist()
    return [*reversed(side), 0.5, *side]


@settings(max_examples=25)
@given(
    up=st.integers(1, 7),
    extra=st.integers(0, 30),
    reach=st.integers(0, 200),
    shift=st.floats(-0.5, 0.5),
    halvings=st.lists(st.integers(1, 25), max_size=2),
    swap_iq=st.booleans(),
    simd=st.booleans(),
)
def test_the_kernel_agrees_with_scipy_however_the_stream_is_cut(
    up, extra, reach, shift, halvings, swap_iq, simd
):
    rng, down = np.random.default_rng(reach), up + extra
    samples = rng.standard_normal(6000, np.float32).view(np.complex64)
    taps = rng.standard_normal(2 * reach + 1, np.float32)
    stages = [*((1, 2, half_band(rng, pairs)) for pairs in halvings), (up, down, taps.tolist())]
    arguments = (stages, 1.0, 1.0, 1.0 + shift, 1.0, swap_iq)
    if not simd:
        rffi.limit_simd("SSE4" if rffi.limit_simd().startswith("AVX") else "")
    whole, cut = (through(channel_filter(*arguments), samples, (), n)[0] for n in (9999, 37))
    rffi.limit_simd()

    expected = (1j * samples.conj() if swap_iq else samples) * tone(-shift, 1, len(samples))
    for up, down, taps in stages:
        filtered = np.pad(scipy.signal.upfirdn(taps, expected, up), (0, up))
        expected = filtered[len(taps) // 2 : len(expected) * up : down]
    np.testing.assert_allclose(whole, expected, atol=2e-4)
    np.testing.assert_array_equal(whole, cut)


@pytest.mark.parametrize(
    ("rate_hz", "offset_hz", "bandwidth_hz"),
    [
        (80e6, 25e6, 20e6),
        (30.72e6, -5_000_123.4, 20e6),
        (20e6, 7e6, 5e6),
        (25e6, 0, 20e6),
        (61.44e6, 1e6, 20e6),
        (160e6, -60e6, 20e6),
    ],
)
def test_the_band_is_flat_and_no_alias_lands_on_it(rate_hz, offset_hz, bandwidth_hz):
    def error(share, gain):
        block = rffi.tuner(rate_hz, 2437e6, 2437e6 + offset_hz, bandwidth_hz)
        out, _ = through(block, tone(offset_hz + share * bandwidth_hz, rate_hz, 4000))
        assert len(out) > 4000 * bandwidth_hz / rate_hz - TAIL_SAMPLES
        return np.abs(out - gain * tone(share, 1, len(out)))[TAIL_SAMPLES:].max()

    assert max(error(share, 1) for share in (-0.45, -0.4375, -0.2, 0, 0.41, 0.45)) < 5e-4
    outside = np.arange(0.55, rate_hz / bandwidth_hz - 0.55, 0.21)
    assert max(error(share, 0) for share in (-0.55, 0.5625, *outside)) < 5e-4


def test_the_phase_does_not_drift():
    offset_hz = 24_999_987.65
    out, _ = through(rffi.tuner(80e6, 1e9, 1e9 + offset_hz), tone(offset_hz, 80e6, 400_000))
    assert np.abs(np.angle(out[TAIL_SAMPLES:])).max() < 2e-6


def test_a_measured_rate_leaves_the_samples_alone():
    samples = tone(3e6, 20e6, 2000).astype(np.complex64)
    np.testing.assert_array_equal(through(rffi.tuner(19_999_999.96), samples)[0], samples)


def test_a_retune_is_followed_and_tags_keep_their_places():
    samples = np.r_[tone(5e6, 40e6, 2000), tone(-10e6, 40e6, 2000), tone(0, 40e6, 2000)]
    tags = [(1000, "other", 7), (2000, "rx_freq", 2447e6), (4000, "rx_freq", 2462e6)]
    out, seen = through(rffi.tuner(40e6, 2432e6, 2437e6), samples, tags)
    np.testing.assert_allclose(out[[500, 1500, 2500]], [1, 1, 0], atol=1e-3)
    assert (500, "other", 7) in seen
    assert {value for _, key, value in seen if key == "rx_freq"} == {2437e6}
    following = through(rffi.tuner(40e6, 2432e6), samples, tags)[1]
    assert following == [(0, "rx_freq", 2432e6), *((at // 2, k, v) for at, k, v in tags)]


def test_a_channel_outside_the_input_is_refused():
    with pytest.raises(RffiError, match=r"holds 2417 to 2457 MHz.* 2452 MHz does not lie inside"):
        rffi.tuner(40e6, 2437e6, 2452e6)
