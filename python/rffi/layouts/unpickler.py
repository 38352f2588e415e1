"""An unpickler for NumPy arrays, lists, tuples, dictionaries, text and numbers, and nothing else.

It imports and calls nothing that a file names, NumPy's own constructors included, which trust what
they are given. An array's bytes stay in the file until they are read.
"""

import math
import pickletools
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.layouts.variable import NotOfArrays

_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"),
    *("UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_FIRST_BYTES = b"\x80(}]c"
_PLAIN_TYPE = re.compile(r"[biufcSU]\d+")


@dataclass
class _Type:
    dtype: np.dtype


@dataclass
class StoredArray:
    shape: tuple[int, ...] = (0,)
    dtype: Any = np.uint8
    order: str = "C"
    data: Callable[[], bytes] = bytes

    def read(self) -> NDArray:
        return np.frombuffer(self.data(), self.dtype).reshape(self.shape, order=self.order)


def unpickle(path: Path) -> Any:
    """With a `StoredArray` for each array, and for `bytes` a function that reads them."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def taken(first: int) -> list[Any]:
        items, stack[first:] = stack[first:], []
        return items

    with path.open("rb") as file:
        if file.peek(1)[:1] not in _FIRST_BYTES:
            raise NotOfArrays("it is no pickle, or it is compressed")
        for operation, argument, _ in pickletools.genops(file):
            match name := operation.name:
                case "PROTO" | "FRAME" | "STOP" | "READONLY_BUFFER":
                    pass
                case _ if name in _LITERALS or name in _CONSTANTS:
                    stack.append(_CONSTANTS.get(name, argument))
                case "SHORT_BINBYTES" | "BINBYTES" | "BINBYTES8" | "BYTEARRAY8":
                    size = len(argument)  # type: ignore[arg-type]
                    stack.append(partial(_bytes_at, path, file.tell() - size, size))
                case "MARK":
                    marks.append(len(stack))
                case "PUT" | "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                    memo[len(memo) if argument is None else argument] = stack[-1]
                case "GET" | "BINGET" | "LONG_BINGET":
                    stack.append(memo[argument])  # type: ignore[index]
                case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                    stack.append(tuple(taken(marks.pop() if name == "TUPLE" else -int(name[-1]))))
                case "EMPTY_LIST" | "LIST":
                    stack.append(taken(marks.pop()) if name == "LIST" else [])
                case "EMPTY_DICT" | "DICT":
                    stack.append(_entries(taken(marks.pop()) if name == "DICT" else []))
                case "APPEND" | "APPENDS":
                    items = taken(marks.pop() if name == "APPENDS" else -1)
                    list.extend(stack[-1], items)
                case "SETITEM" | "SETITEMS":
                    items = taken(marks.pop() if name == "SETITEMS" else -2)
                    dict.update(stack[-1], _entries(items))
                case "GLOBAL" | "STACK_GLOBAL":
                    stack.append(_admitted(*(str(argument).split() if argument else taken(-2))))
                case "REDUCE":
                    maker, arguments = taken(-2)
                    stack.append(_MAKERS[str.lower(maker)](*arguments))
                case "BUILD":
                    _set_state(stack.pop(), stack[-1])
                case _:
                    raise _refusal(f"the instruction {name}")
    return stack.pop()


def _refusal(what: str) -> NotOfArrays:
    return NotOfArrays(
        f"it holds {what}; only NumPy arrays and plain containers are read, "
        "since anything else could run code"
    )


def _bytes_at(path: Path, offset: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(size)


def _entries(items: list[Any]) -> dict:
    if not all(isinstance(key, str | int | float) for key in items[::2]):
        raise _refusal("a key that is neither text nor a number")
    return dict(zip(items[::2], items[1::2], strict=True))


def _admitted(module: str, name: str) -> str:
    """The name stands for the thing, which is never looked up."""
    whole = ".".join((module, name))
    if not _ADMITTED.fullmatch(whole):
        raise _refusal(repr(whole[:80]))
    return name


def _plain_type(code: str, *flags: bool) -> _Type:
    if not _PLAIN_TYPE.fullmatch(code):
        raise _refusal("an array of objects or records")
    return _Type(np.dtype(code))


def _array(data: Callable[[], bytes], kind: _Type, shape: tuple, order: str) -> StoredArray:
    if not all(type(size) is int and 0 <= size < 2**48 for size in shape) or len(shape) > 32:
        raise ValueError("an array has no shape")
    if math.prod(shape) and not kind.dtype.itemsize:
        raise ValueError("an array has no type")
    return StoredArray(tuple(shape), kind.dtype, order, data)


def _set_state(state: tuple, target: Any) -> None:
    if isinstance(target, _Type):
        target.dtype = target.dtype.newbyteorder(state[1])
    elif isinstance(target, StoredArray):
        _, shape, kind, is_fortran, data = state
        vars(target).update(vars(_array(data, kind, shape, "F" if is_fortran else "C")))
    else:
        raise _refusal("an object with a state")


_ADMITTED = re.compile(
    r"numpy\.(dtype|ndarray|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    r"|_codecs\.encode|__builtin__\.bytes"  # how protocols before 3 spell bytes
)
_MAKERS: dict[str, Callable[..., Any]] = {
    "dtype": _plain_type,
    "_reconstruct": lambda *placeholders: StoredArray(),
    "_frombuffer": _array,
    "scalar": lambda kind, data: _array(data, kind, (), "C").read().item(),
    "encode": lambda text, encoding: partial(str.encode, text, "latin1"),
    "bytes": lambda: bytes,
}
