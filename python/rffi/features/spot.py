"""What a frame of any format shows of the spot from which it was sent."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.columns import DSSS_GAINS
from rffi.features import priors
from rffi.features.hardware import (
    PLACE_TRAITS,
    Found,
    PlacementFeatures,
    preamble_readings,
    readings_in_order,
)
from rffi.features.traits import USUAL_FREQUENCY_HZ, spoilt

SPOT_TRAITS = (
    *PLACE_TRAITS,
    replace(priors.LEVEL, name="dsss_level"),
    replace(priors.CHANNEL, name="dsss_channel", columns=DSSS_GAINS, usual=0.9),
)

_GAIN_NOISE = 0.01  # at an SNR of 1; about 13 modes over 594 chips, in one of two parts


def spot_readings(frames: NDArray) -> NDArray:
    """From records with a `preamble`, the `DSSS_GAINS`, `snr_db` and `flaws`."""
    features = PlacementFeatures().measure(frames["preamble"])
    found = preamble_readings(features, USUAL_FREQUENCY_HZ, {"flaws": frames["flaws"]})
    return readings_in_order(found | _dsss_readings(frames), SPOT_TRAITS)


def _dsss_readings(frames: NDArray) -> Found:
    gains = np.column_stack([frames[name] for name in DSSS_GAINS])
    power = np.mean(gains**2, axis=1, keepdims=True)
    noise = np.where(spoilt(frames["flaws"]), np.inf, 10 ** (-frames["snr_db"] / 10))
    return {
        "dsss_level": (10 * np.log10(power), noise),
        "dsss_channel": (gains / np.sqrt(power), _GAIN_NOISE * noise),
    }
