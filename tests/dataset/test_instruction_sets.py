"""The offline kernels give the same results on every instruction set that the processor has."""

import numpy as np
import pytest

from gnuradio.rffi import limit_simd
from rffi.dataset.writer import format_rows
from rffi.features.hardware import HardwareFeatures
from rffi.simulate import Fleet


@pytest.mark.parametrize("name", ["AVX2", "SSE4", "EMU128", "SCALAR"])
def test_features_and_text_do_not_depend_on_the_instruction_set(name):
    preambles = np.concatenate([Fleet(8).preambles(device, 4) for device in range(8)])
    features, text = HardwareFeatures().measure(preambles), format_rows({"preamble": preambles})
    try:
        limit_simd(name)
    except ValueError:
        pytest.skip(f"this processor or build has no {name}")
    try:
        errors = (HardwareFeatures().measure(preambles) - features) / features.std()
        assert format_rows({"preamble": preambles}) == text
    finally:
        limit_simd()
    assert np.abs(errors.to_numpy()).max() < 0.01
