"""A model as a JSON file. Loading one runs no code, and trusts nothing in it.

format, format_version, false_rejection: "rffi-model", its version, and the setting.
feature_set, feature_version, columns: what it was trained on. Another version is refused.
Each field of `profile_dtype`: its values for all profiles, as one flat list.
networks: rows of `NETWORK_COLUMNS`.
sizes: the fields of `Sizes`, each as a flat list.
"""

import json
import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rffi.address import parse_address
from rffi.errors import RffiError
from rffi.features import MODEL_SETS, feature_set
from rffi.features.base import FeatureSet
from rffi.features.traits import Trait, column_names, spans_of
from rffi.files import FileKind, write_output
from rffi.identification.enrolment import Enrolment
from rffi.identification.modes import MOST_CLUSTERS
from rffi.identification.profiles import TEXT_FIELDS, matrices, profile_dtype
from rffi.identification.sizes import Sizes
from rffi.model_settings import Settings
from rffi.models.fields import MAX_PROFILES, damaged, numbers, texts
from rffi.models.format_1 import profiles_of_format_1
from rffi.models.model import Model
from rffi.models.networks import NETWORK_COLUMNS

FORMAT = "rffi-model"
FORMAT_VERSION = 3
MODEL_FILE = FileKind("a model", rf'\s*\{{\s*"format":\s*"{FORMAT}"'.encode())
MAX_FILE_BYTES = 64 * 2**20
_MAX_LISTS = 4 * MAX_PROFILES
_NOT_SHOWN = -1  # in `mean_noise`, since JSON has no infinity

# Each field's significant digits, and its least and greatest value.
_NUMBER_FIELDS = {
    "frequency_hz": (12, 0, 1e12),
    "frame_count": (16, 1, 2**53),
    "mean": (8, -1e9, 1e9),
    "mean_noise": (5, _NOT_SHOWN, 1e18),
    "weight": (5, 0, 2**53),
    "products": (6, -1e24, 1e24),
    "lagged_products": (6, -1e24, 1e24),
}


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """The file is replaced whole or not at all."""
    path, profiles = Path(path), model.profiles.copy()
    profiles["mean_noise"][np.isinf(profiles["mean_noise"])] = _NOT_SHOWN
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "feature_set": model.feature_set.name,
        "feature_version": model.feature_set.version,
        "columns": column_names(model.feature_set.traits()),
        **asdict(model.settings),
        **{name: profiles[name].tolist() for name in TEXT_FIELDS},
        **{name: _rounded(profiles[name], limits[0]) for name, limits in _NUMBER_FIELDS.items()},
        "networks": model.networks.to_numpy().tolist(),
        "sizes": {name: _rounded(values, 9) for name, values in asdict(model.sizes).items()},
    }
    lines = [
        f'"{key}":{json.dumps(value, separators=(",", ":"))}' for key, value in content.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    _parse(text.encode(), path)  # nothing is written that could not be loaded
    write_output(path, MODEL_FILE, text.encode())


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        with Path(path).open("rb") as file:
            return _parse(file.read(MAX_FILE_BYTES + 1), Path(path))
    except OSError as error:
        raise RffiError(f"{path}: cannot read the model: {error.strerror}") from None


def _rounded(values: NDArray, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.ravel().tolist()]


def _parse(data: bytes, path: Path) -> Model:
    try:
        content = _content(data)
        wanted = _feature_set(content)
        settings = Settings(float(numbers(content, "false_rejection")))
        read = profiles_of_format_1 if content["format_version"] == 1 else _profiles
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            profiles = read(content, wanted)
            # The earlier formats have no sizes, which are then learnt from their profiles.
            if content["format_version"] < FORMAT_VERSION:
                return Model(wanted.name, Enrolment(profiles), settings)
            learnt = _sizes(content, wanted), _networks(content)
            return Model(wanted.name, Enrolment(profiles), settings, *learnt)
    except (FloatingPointError, np.linalg.LinAlgError):
        raise RffiError(f"{path}: the model is damaged: its statistics are impossible") from None
    except RffiError as error:
        raise RffiError(f"{path}: {error}") from None


def _content(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise RffiError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a model")
    advice = "not a model from `rffi_classify train`"
    if data.count(b"[") + data.count(b"{") > _MAX_LISTS:  # each takes 30 times its text's memory
        raise RffiError(f"{advice}, or one of more than {MAX_PROFILES:,} captures")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RffiError(f"{advice}, or a damaged one: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise RffiError(advice)
    if content.get("format_version") not in (1, 2, FORMAT_VERSION):
        raise RffiError(
            f"the model's format has version {content.get('format_version')!r:.20}, and this "
            f"release reads up to version {FORMAT_VERSION}"
        )
    return content


def _feature_set(content: dict[str, Any]) -> FeatureSet:
    name, version = content.get("feature_set"), content.get("feature_version")
    if name not in MODEL_SETS:
        raise damaged("feature_set", f"one of {', '.join(MODEL_SETS)}")
    current = feature_set(name)
    if version != current.version:
        raise RffiError(
            f"the model was trained on version {version!r:.20} of the {name} features, and this "
            f"release computes version {current.version}; train it again"
        )
    return current


def _profiles(content: dict[str, Any], wanted: FeatureSet) -> NDArray:
    """A trait that the file lacks, as one of an earlier release does, is not shown."""
    traits = wanted.traits()
    stored_traits = _stored_traits(texts(content, "columns"), wanted)
    stored = np.zeros(len(texts(content, "label")), profile_dtype(stored_traits))
    for name, (_, least, most) in _NUMBER_FIELDS.items():
        values = numbers(content, name, (stored[name].size,), least, most)
        stored[name] = values.reshape(stored[name].shape)

    profiles = np.zeros(len(stored), profile_dtype(traits))
    for name in TEXT_FIELDS:
        profiles[name] = texts(content, name, len(profiles))
    profiles["address"] = [" ".join(map(parse_address, a.split())) for a in profiles["address"]]
    profiles[["frequency_hz", "frame_count"]] = stored[["frequency_hz", "frame_count"]]
    profiles["mean_noise"] = _NOT_SHOWN
    for old, (trait, span) in enumerate(zip(stored_traits, spans_of(stored_traits), strict=True)):
        new = [each.name for each in traits].index(trait.name)
        profiles["mean"][:, spans_of(traits)[new]] = stored["mean"][:, span]
        for name in ("mean_noise", "weight"):
            profiles[name][:, new] = stored[name][:, old]
        for name in ("products", "lagged_products"):
            matrices(profiles[name], traits)[new][:] = matrices(stored[name], stored_traits)[old]
    profiles["mean_noise"][profiles["mean_noise"] < 0] = np.inf
    return profiles


def _stored_traits(columns: list[str], wanted: FeatureSet) -> list[Trait]:
    found, left = [], list(wanted.traits())
    while columns:
        trait = next((t for t in left if list(t.columns) == columns[: len(t.columns)]), None)
        if trait is None:
            raise damaged("columns", f"those of the {wanted.name} features")
        found.append(left.pop(left.index(trait)))
        columns = columns[len(trait.columns) :]
    return found


def _networks(content: dict[str, Any]) -> pd.DataFrame:
    rows = content.get("networks")
    if not isinstance(rows, list):
        raise damaged("networks", "a list")
    rows = [texts({"networks": row}, "networks", len(NETWORK_COLUMNS)) for row in rows]
    return pd.DataFrame(rows, columns=list(NETWORK_COLUMNS), dtype=object)


def _sizes(content: dict[str, Any], wanted: FeatureSet) -> Sizes:
    stored, width = content.get("sizes"), len(column_names(wanted.traits()))
    if not isinstance(stored, dict) or not isinstance(stored.get("radio_counts"), list):
        raise damaged("sizes", "an object with a list of `radio_counts`")
    make_count = len(stored["radio_counts"][:MOST_CLUSTERS])

    def field(name: str, least: float, most: float, *shape: int) -> NDArray:
        shape = shape or (width,)
        return numbers(stored, name, (math.prod(shape),), least, most).reshape(shape)

    return Sizes(
        usual=field("usual", -1e9, 1e9),
        axes=field("axes", -1e18, 1e18, width, width),
        crystal_correlation=field("crystal_correlation", -1, 1),
        **{name: field(name, 1e-12, 1e12) for name in ("noise", "jitter", "makes")},
        wander=field("wander", 0, 1e12),
        **{name: field(name, 0, 1e24, 2, width) for name in ("prior_jitter", "drift", "jump")},
        jump_chance=field("jump_chance", 0, 1, len(wanted.traits())),
        centres=field("centres", -1e9, 1e9, make_count, width),
        spreads=field("spreads", 1e-12, 1e18, make_count, width),
        radio_counts=field("radio_counts", 0, MAX_PROFILES, make_count),
    )
