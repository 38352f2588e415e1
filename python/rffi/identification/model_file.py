"""A model as a JSON file. Loading one runs no code, and trusts nothing in it."""

import json
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.address import parse_address
from rffi.errors import RffiError
from rffi.features import FEATURE_SETS, feature_set
from rffi.features.hardware import CHANNEL_COLUMNS
from rffi.files import FileKind, write_output
from rffi.identification.channel_habits import HABIT_COUNT
from rffi.identification.enrolment import MAX_HELD_OUT_FRAMES, Enrolment
from rffi.identification.model import Model
from rffi.identification.traits import Traits
from rffi.model_settings import Settings

FORMAT = "rffi-model"
FORMAT_VERSION = 1
MODEL_FILE = FileKind("a model", rf'\s*\{{\s*"format":\s*"{FORMAT}"'.encode())
MAX_FILE_BYTES = 32 * 2**20
MAX_CAPTURES = 30_000
"""Each capture of each device counts as one."""
_MAX_CAPTURE_ID_CHARACTERS = 1000
_LARGEST_NUMBER = 1e24
_MAX_LISTS = 3 * (MAX_CAPTURES + MAX_HELD_OUT_FRAMES)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """The file is replaced whole or not at all."""
    path, enrolment = Path(path), model.enrolment
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "feature_set": model.feature_set.name,
        "feature_version": model.feature_set.version,
        "columns": Traits(model.feature_set.columns).columns,
        **asdict(model.settings),
        "addresses": enrolment.addresses.tolist(),
        "capture_ids": enrolment.capture_ids.tolist(),
        "frame_counts": enrolment.frame_counts.tolist(),
        "means": _rounded(enrolment.means, 8),
        "mean_noise": _rounded(enrolment.mean_noise, 4),
        "channel_changes": _rounded(enrolment.channel_changes.ravel(), 3),
        "moments": enrolment.moments.tolist(),
        "held_out": _rounded(enrolment.held_out, 6),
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


def _rounded(values: NDArray, digits: int) -> list:
    return np.char.mod(f"%.{digits}g", values).astype(float).tolist()


def _parse(data: bytes, path: Path) -> Model:
    try:
        content = _content(data)
        name = _feature_set_name(content)
        settings = {field.name: float(_numbers(content, field.name)) for field in fields(Settings)}
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            return Model(name, _enrolment(content), Settings(**settings))
    except (FloatingPointError, np.linalg.LinAlgError):
        raise RffiError(f"{path}: the model is damaged: its statistics are impossible") from None
    except RffiError as error:
        raise RffiError(f"{path}: {error}") from None


def _content(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise RffiError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a model")
    advice = "not a model from `rffi_classify train`"
    if data.count(b"[") + data.count(b"{") > _MAX_LISTS:  # each takes 30 times its text's memory
        raise RffiError(f"{advice}, or one of more than {MAX_CAPTURES:,} captures")
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RffiError(f"{advice}, or a damaged one: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise RffiError(advice)
    if content.get("format_version") != FORMAT_VERSION:
        raise RffiError(
            f"the model's format has version {content.get('format_version')!r:.20}, and this "
            f"release reads version {FORMAT_VERSION}"
        )
    return content


def _feature_set_name(content: dict[str, Any]) -> str:
    name, version = content.get("feature_set"), content.get("feature_version")
    if name not in FEATURE_SETS:
        raise _damaged("feature_set", f"one of {', '.join(FEATURE_SETS)}")
    current = feature_set(name)
    if version != current.version:
        raise RffiError(
            f"the model was trained on version {version!r:.20} of the {name} features, and this "
            f"release computes version {current.version}; train it again"
        )
    if content.get("columns") != Traits(current.columns).columns:
        raise _damaged("columns", f"those of the {name} features")
    return name


def _enrolment(content: dict[str, Any]) -> Enrolment:
    columns = len(content["columns"])
    addresses = np.array([parse_address(text) for text in _texts(content, "addresses")])
    capture_ids = np.array(_texts(content, "capture_ids"))
    captures = len(addresses)
    if len(capture_ids) != captures:
        raise _damaged("capture_ids", "as many as the addresses")

    deviations, noise = held_out = _held_out(content, columns)
    if (noise < 0).any() or len(deviations) > MAX_HELD_OUT_FRAMES:
        raise _damaged("held_out", f"at most {MAX_HELD_OUT_FRAMES} frames, with noise from 0 up")
    moments = _numbers(content, "moments", (3, columns, columns))
    if (moments[2] < 0).any():
        raise _damaged("moments", "sums with weights from 0 up")
    channel_columns = len(set(content["columns"]) & set(CHANNEL_COLUMNS))
    changes = _numbers(
        content, "channel_changes", (captures * HABIT_COUNT * channel_columns,), -9, 9
    )
    return Enrolment(
        addresses,
        capture_ids,
        _numbers(content, "frame_counts", (captures,), least=1, most=2**53).astype(np.int64),
        _numbers(content, "means", (captures, columns), least=-1e9, most=1e9),
        _numbers(content, "mean_noise", (captures, columns), least=0, most=1e9),
        changes.reshape(captures, HABIT_COUNT, channel_columns),
        moments,
        held_out,
    )


def _held_out(content: dict[str, Any], columns: int) -> NDArray[np.float64]:
    if content.get("held_out") == [[], []]:
        return np.empty((2, 0, columns))
    return _numbers(content, "held_out", (2, -1, columns))


def _texts(content: dict[str, Any], key: str) -> list[str]:
    texts = content.get(key)
    if isinstance(texts, list) and len(texts) > MAX_CAPTURES:
        raise RffiError(f"a model holds at most {MAX_CAPTURES:,} captures, over all its devices")
    if not (isinstance(texts, list) and texts and all(map(_is_short_text, texts))):
        raise _damaged(key, f"a list of texts of at most {_MAX_CAPTURE_ID_CHARACTERS} characters")
    return texts


def _is_short_text(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _MAX_CAPTURE_ID_CHARACTERS


def _numbers(
    content: dict[str, Any],
    key: str,
    shape: tuple[int, ...] = (),
    least: float = -_LARGEST_NUMBER,
    most: float = _LARGEST_NUMBER,
) -> NDArray[np.float64]:
    """A size of -1 in `shape` stands for any."""
    try:
        values = np.array(content.get(key), float)
    except (ValueError, TypeError, OverflowError):
        raise _damaged(key, "numbers") from None
    if values.ndim != len(shape) or any(
        wanted not in (size, -1) for size, wanted in zip(values.shape, shape, strict=True)
    ):
        raise _damaged(key, f"numbers in the shape {shape}" if shape else "one number")
    if not ((least <= values) & (values <= most)).all():
        raise _damaged(key, f"from {least:g} to {most:g}")
    return values


def _damaged(key: str, expected: str) -> RffiError:
    return RffiError(f'the model is damaged: "{key}" must be {expected}')
