"""Python blocks whose exceptions end the run. GNU Radio only logs them, then hangs or goes on."""

import atexit
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gnuradio.rffi.rffi_python import frame_dtype, unread_items, was_cut_off
from numpy.typing import NDArray

from gnuradio import gr
from gnuradio.rffi.backlog import Backlog
from rffi.errors import RffiError

WORK_DONE = -1

_unclaimed_errors: dict[int, tuple[str, Exception]] = {}
_orphans: list["GuardedBlock"] = []


class GuardedBlock(gr.sync_block):
    """Subclasses override `process`, `open` and `close` in place of `work`, `start` and `stop`.

    The first exception in any of them ends the flowgraph. `raise_error` raises it in the caller's
    thread. If nobody asks, as in a flowgraph from Companion, the program fails when it exits.
    """

    is_awaited = False
    """A flowgraph is yet to call it, and would crash if it were freed."""

    is_cut_off = False
    """Its thread ended before its stream: it was stopped, or something threw past the guard."""

    def __init__(self, name: str, in_sig: list[Any] | None, out_sig: Any) -> None:
        super().__init__(name, in_sig, out_sig)
        self.error: Exception | None = None
        self._backlog = Backlog()
        self._is_sink = bool(in_sig and not out_sig)

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        raise NotImplementedError

    def open(self) -> None:
        """Called when the flowgraph starts."""

    def close(self) -> None:
        """Called when the block has ended, also after an error."""

    def defer(self, write: Callable[[], object], size_bytes: int = 0) -> None:
        """Have this done, in turn, while the block goes on. `size_bytes` is the memory it holds."""

        def guarded() -> None:
            if not self.error:  # What is written after a failure would leave a gap.
                with self.guard():
                    write()

        self._backlog.add(guarded, size_bytes)

    def finish_deferred(self) -> None:
        self._backlog.finish()

    def claim_error(self) -> Exception | None:
        """The block's error, which the caller now has to report."""
        _unclaimed_errors.pop(id(self.error), None)
        return self.error

    def raise_error(self) -> None:
        if error := self.claim_error():
            raise error

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.error:
                self.error = error
                _unclaimed_errors[id(error)] = (self.name(), error)

    def to_basic_block(self) -> gr.basic_block:
        """Connecting calls this. A source's owner holds it anyway, in order to end it."""
        self.is_awaited = bool(self.in_sig().port_types(1))
        return super().to_basic_block()

    def __del__(self) -> None:
        """GNU Radio holds no reference to a Python block, so one without a variable stays here."""
        if self.is_awaited:
            _orphans.append(self)

    def start(self) -> bool:
        with self.guard():
            self.open()
        return True

    def work(self, input_items: list[NDArray], output_items: list[NDArray]) -> int:
        if not self.error:
            with self.guard():
                return self.process(input_items, output_items)
        return WORK_DONE

    def work_off(self, block: gr.basic_block) -> None:
        """For a sink: takes what is on its way to `block`, which stopping would drop."""
        if items := unread_items(block.to_basic_block()):
            self.work([np.frombuffer(items, *self.in_sig())], [])

    def stop(self) -> bool:
        self.is_cut_off |= was_cut_off(super().to_basic_block())
        if self._is_sink:
            with self.guard():
                self.work_off(self)
        with self.guard():
            self.close()
        self.finish_deferred()
        self.is_awaited = False
        return True


class FrameSink(GuardedBlock):
    """A block that takes the receiver's frames. Subclasses override `take`."""

    def __init__(self, name: str) -> None:
        super().__init__(name, [(np.uint8, frame_dtype.itemsize)], None)

    def take(self, frames: NDArray) -> None:
        """`frames` views GNU Radio's buffer as `rffi.frame_dtype`: copy what you keep."""
        raise NotImplementedError

    def process(self, inputs: list[NDArray], outputs: list[NDArray]) -> int:
        self.take(as_frames(inputs[0]))
        return len(inputs[0])


def as_frames(items: NDArray[np.uint8]) -> NDArray:
    return np.frombuffer(items, frame_dtype)


@atexit.register
def _fail_on_unclaimed_errors() -> None:
    for name, error in _unclaimed_errors.values():
        if isinstance(error, RffiError | OSError):
            print(f"{name}: error: {error}", file=sys.stderr)
        else:
            traceback.print_exception(error)
    if _unclaimed_errors:
        sys.stdout.flush()
        os._exit(1)  # An exit handler has no other way to set the status.
