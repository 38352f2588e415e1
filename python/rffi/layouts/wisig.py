"""Pickles: WiSig's compact and full sets, or any dictionary of arrays."""

import itertools
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.dataset import limits
from rffi.errors import RffiError
from rffi.layouts.unpickler import StoredArray, unpickle
from rffi.layouts.variable import NotOfArrays, Variable, held

EQUALISED = "wisig_equalised"
"""The column that marks WiSig's second copy of a frame."""

_RATE_HZ, _FREQUENCY_HZ = 25e6, 2462e6
_AXES = ("tx_list", "rx_list", "capture_date_list", "equalized_list")
_FULL_SET_NAME = re.compile(r"dataset_(?P<day>\d{4}_\d\d_\d\d)_node(?P<receiver>\d+-\d+)")

Block = tuple[dict[str, Any], Any]
"""What some frames have in common, and their (frames, samples, 2)."""


def pickle_variables(path: Path) -> dict[str, Variable]:
    content = unpickle(path)
    if not isinstance(content, dict):
        raise NotOfArrays("it holds no dictionary")
    if "tx_list" in content:
        return _compact_set(path, content)
    if "node_list" in content:
        return _full_set(path, content)
    variables = {}
    for name, value in content.items():
        if isinstance(value, StoredArray):
            variables[str(name)] = Variable(value.shape, partial(_pieces, [value]))
        elif _is_plain(value) or (isinstance(value, list) and all(map(_is_plain, value))):
            variables[str(name)] = held(np.array(value, object))
    return variables


def _compact_set(path: Path, content: dict) -> dict[str, Variable]:
    """`data[transmitter][receiver][day][equalised]`."""
    axes = [list(enumerate(_names(content[name]))) for name in _AXES]
    if math.prod(map(len, axes)) > path.stat().st_size:
        raise RffiError("its lists name more arrays than it can hold")
    plain: list[Block] = []
    equalised: list[Block] = []
    for (t, label), (r, receiver), (d, day), (e, is_equalised) in itertools.product(*axes):
        facts = {"label": label, "receiver": receiver, "day": day}
        (equalised if is_equalised else plain).append((facts, content["data"][t][r][d][e]))
    if not plain:
        return _variables(path, equalised) | {EQUALISED: held(1)}
    variables = _variables(path, plain)
    if copies := _variables(path, equalised):
        variables["the equalised copies of the same frames"] = copies["data"]
    return variables


def _full_set(path: Path, content: dict) -> dict[str, Variable]:
    """A file is one receiver's day, as its name says. Only its folder tells if it is equalised."""
    facts: dict[str, Any] = {}
    if in_name := _FULL_SET_NAME.match(path.name):
        facts |= in_name.groupdict()
    if path.absolute().parent.name.startswith("pkl_wifi_eq_"):
        facts[EQUALISED] = 1
    arrays = zip(_names(content["node_list"]), content["data"], strict=True)
    return _variables(path, [({"label": label} | facts, array) for label, array in arrays])


def _variables(path: Path, blocks: list[Block]) -> dict[str, Variable]:
    blocks = [(facts, array) for facts, array in blocks if _frame_count(facts, array)]
    if not blocks:
        return {}
    arrays = [array for _, array in blocks]
    if len(shapes := {array.shape[1:] for array in arrays}) > 1:
        raise RffiError(f"its windows differ in shape: {sorted(shapes)[:2]}")
    limits.check_unpacked(path, 8 * sum(math.prod(array.shape) for array in arrays))
    counts = [array.shape[0] for array in arrays]
    if sum(counts) > limits.MAX_ROWS:
        raise RffiError(f"more than the limit of {limits.MAX_ROWS:,} rows")
    columns = {
        name: held(np.repeat(np.array([facts[name] for facts, _ in blocks], object), counts))
        for name in blocks[0][0]
    }
    return columns | {
        "data": Variable((sum(counts), *shapes.pop()), partial(_pieces, arrays)),
        "sample_rate": held(_RATE_HZ),
        "frequency_hz": held(_FREQUENCY_HZ),
    }


def _frame_count(facts: dict[str, Any], array: Any) -> int:
    """Where a receiver has no file for a day, the compact sets hold an empty list."""
    if isinstance(array, list | tuple) and not array:
        return 0
    if not isinstance(array, StoredArray) or len(array.shape) < 2:
        raise RffiError(f"`data` has no array of windows for {', '.join(map(str, facts.values()))}")
    return array.shape[0]


def _pieces(arrays: list[StoredArray], rows: int) -> Iterator[NDArray]:
    """Small arrays are joined, since a batch costs more to set up than a few rows cost to read."""
    waiting: list[NDArray] = []
    count = 0
    for array in arrays:
        size = math.prod(array.shape[:1])
        if waiting and count + size > rows:
            yield np.concatenate(waiting)
            waiting, count = [], 0
        waiting.append(array.read())
        count += size
    yield waiting[0] if len(waiting) == 1 else np.concatenate(waiting)


def _names(values: Any) -> list:
    names = values.read().tolist() if isinstance(values, StoredArray) else list(values)
    if not all(map(_is_plain, names)):
        raise RffiError("its lists of transmitters, receivers and days must hold text or numbers")
    return names


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float)
