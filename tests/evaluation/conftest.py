import pytest

from rffi.simulate import Campaign, Fleet, write_dataset


@pytest.fixture(scope="session")
def places(tmp_path_factory):
    """Six simulated devices, 40 frames each, in folders `0` and `1`: before and after a move."""
    folder, fleet = tmp_path_factory.mktemp("places"), Fleet(6, 3)
    for place in (0, 1):
        write_dataset(
            folder / str(place), Campaign(fleet, 40, place=place), late_window=True, jobs=1
        )
    return folder
