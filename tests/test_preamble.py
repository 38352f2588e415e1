import numpy as np

from rffi.preamble import training_fields


def test_training_fields_equal_the_standards_worked_example(outside_data):
    example = np.fromfile(outside_data / "annex-g" / "packet.cf32", np.complex64)[:320]
    ours = training_fields() * np.sqrt(52) / 64
    unwindowed = np.arange(320) % 160 != 0
    np.testing.assert_allclose(ours[unwindowed], example[unwindowed], atol=2e-3)
