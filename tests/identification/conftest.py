import pytest

import rffi
from fleets import capture_of
from rffi.simulate import Fleet


@pytest.fixture(scope="session")
def fleet():
    """Devices 0 to 11 are enrolled in `model`; the other four are strangers."""
    return Fleet.simple(16, 21)


@pytest.fixture(scope="session")
def model(fleet):
    return rffi.train(capture_of(fleet, 150, devices=range(12)))


@pytest.fixture
def model_path(model, tmp_path):
    rffi.save_model(model, tmp_path / "fleet.model")
    return tmp_path / "fleet.model"
