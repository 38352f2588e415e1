import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import rffi
from rffi.evaluation import classifiers
from rffi.simulate import Campaign, Fleet, Receiver, write_dataset


@pytest.fixture(scope="session")
def places(tmp_path_factory):
    """Six simulated devices, 40 frames each, in folders `0` and `1`: before and after a move."""
    folder, fleet = tmp_path_factory.mktemp("places"), Fleet(6, 3)
    for place in (0, 1):
        write_dataset(
            folder / str(place), Campaign(fleet, 40, place=place), late_window=True, jobs=1
        )
    return folder


@pytest.fixture(scope="session")
def arrays():
    """What a researcher brings: eight devices, 20 frames of each on each of three receivers."""
    heard = [(receiver, device) for receiver in range(3) for device in range(8)]
    preambles = [
        Fleet(8, 5).under(receiver=Receiver.numbered(r)).preambles(device, 20, place=r)
        for r, device in heard
    ]
    receivers, devices = np.repeat(heard, 20, axis=0).T
    return {
        "preambles": np.concatenate(preambles),
        "labels": np.char.add("tx", devices.astype(str)),
        "receiver": np.char.add("rx", receivers.astype(str)),
        "day": receivers + 1,
    }


@pytest.fixture(scope="session")
def receivers(arrays):
    return rffi.Dataset.from_arrays(**arrays)


@pytest.fixture
def small_forest(monkeypatch):
    monkeypatch.setitem(classifiers._MAKERS, "forest", lambda: RandomForestClassifier(16))
