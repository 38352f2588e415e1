"""Reading a model of format 1, which has one steadiness for all radios and no frequency."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.address import parse_address
from rffi.features.base import FeatureSet
from rffi.features.traits import USUAL_FREQUENCY_HZ, Part, spans_of
from rffi.identification.constants import MOST_VOTES
from rffi.identification.profiles import matrices, profile_dtype
from rffi.models.fields import damaged, numbers, texts

_CHANNEL_HABITS = 6


def profiles_of_format_1(content: dict[str, Any], wanted: FeatureSet) -> NDArray:
    columns, traits = wanted.fingerprint_columns(), wanted.traits()
    if content.get("columns") != columns or wanted.row_columns:
        raise damaged("columns", f"those of the {wanted.name} features")
    addresses = [parse_address(text) for text in texts(content, "addresses")]
    count, width = len(addresses), len(columns)
    profiles = np.zeros(count, profile_dtype(traits))
    profiles["label"] = profiles["address"] = addresses
    profiles["capture_id"] = texts(content, "capture_ids", count)
    profiles["frame_count"] = numbers(content, "frame_counts", (count,), 1, 2**53)

    # A mean is read like one frame, whose noise columns say what noise is left in the mean.
    means = pd.DataFrame(numbers(content, "means", (count, width), -1e9, 1e9), columns=columns)
    noise_db = 10 * np.log10(numbers(content, "mean_noise", (count, width), 0, 1e9) + 1e-30)
    if wanted.noise_columns:
        leak_noise_db = noise_db[:, columns.index("carrier_leak_re")]
        means = means.assign(noise_db=noise_db[:, 0], leak_noise_db=leak_noise_db)
    means = means.reindex(columns=list(wanted.columns), fill_value=0.0)
    readings = wanted.readings(means, USUAL_FREQUENCY_HZ, {"flaws": [""] * count})
    profiles["mean"], profiles["mean_noise"] = readings["values"], readings["noise"]

    *moments, weight = numbers(content, "moments", (3, width, width))
    if (weight < 0).any():
        raise damaged("moments", "sums with weights from 0 up")
    shares = profiles["frame_count"] / profiles["frame_count"].sum()
    for index, (trait, span) in enumerate(zip(traits, spans_of(traits), strict=True)):
        total = weight[span.start, span.start]
        profiles["weight"][:, index] = own = np.minimum(total * shares, MOST_VOTES)
        unit = 1e6 / USUAL_FREQUENCY_HZ if trait.part is Part.CRYSTAL else 1.0
        for name, moment in zip(("products", "lagged_products"), moments, strict=True):
            covariance = moment[span, span] * unit**2 / max(total, 1e-9)
            if trait.name == "channel" and name == "products":
                shape = count, _CHANNEL_HABITS, len(trait.columns)
                habits = numbers(content, "channel_changes", (int(np.prod(shape)),), -9, 9)
                habits = habits.reshape(shape)
                covariance = covariance + habits.swapaxes(1, 2) @ habits
            matrices(profiles[name], traits)[index][:] = own[:, None, None] * covariance
    return profiles
