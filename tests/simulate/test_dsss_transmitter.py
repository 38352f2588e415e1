import numpy as np
import pytest

from rffi.simulate.dsss import PULSES, dsss_chips, dsss_frame, header_bits, shape_chips

VECTORS = [(rate, "long") for rate in (1, 2, 5.5, 11)] + [(rate, "short") for rate in (2, 5.5, 11)]


@pytest.fixture(scope="module")
def vectors(outside_data):
    return np.load(outside_data / "dsss-chips.npz")


@pytest.mark.parametrize(("rate_mbps", "preamble"), VECTORS)
def test_chips_equal_another_transmitters(vectors, rate_mbps, preamble):
    name = f"{rate_mbps}mbps_{preamble}"
    ours = dsss_chips(vectors[f"{name}.psdu"], rate_mbps, short_preamble=preamble == "short")
    np.testing.assert_allclose(ours, vectors[name], atol=1e-6)


def test_chips_equal_an_outside_bursts(vectors):
    psdu = vectors["outside_1mbps_long.psdu"]
    ours = dsss_chips(psdu, 1, header=header_bits(1, len(psdu), locked_clocks=False))
    np.testing.assert_allclose(ours * 1j**0.5, vectors["outside_1mbps_long"], atol=1e-4)


def test_header_equals_the_standards_example():
    expected = "0101 0000 0000 0000 0000 0011 0000 0000  0101 1011 0101 0111"
    assert "".join(map(str, header_bits(1, 24, locked_clocks=False))) == expected.replace(" ", "")


@pytest.mark.parametrize("pulse", PULSES)
def test_a_frame_has_unit_power_and_its_first_chip_on_sample_0(pulse):
    frame = dsss_frame(np.random.default_rng(0).bytes(550), 11, pulse=pulse)
    assert len(frame) == (192 + 400) * 20
    assert np.mean(abs(frame) ** 2) == pytest.approx(1, abs=0.02)
    lone_chip = shape_chips(np.eye(22, dtype=np.complex64)[11], pulse)
    np.testing.assert_allclose(lone_chip[21:30], lone_chip[19:10:-1], atol=1e-6)


def test_a_batch_equals_its_frames():
    psdus = np.random.default_rng(1).integers(256, size=(3, 20), dtype=np.uint8)
    np.testing.assert_array_equal(dsss_frame(psdus, 5.5), [dsss_frame(p, 5.5) for p in psdus])


def test_the_short_preamble_has_no_1_mbps():
    with pytest.raises(ValueError, match="no rate of 1 Mb/s"):
        dsss_frame(bytes(14), 1, short_preamble=True)
