"""Files and named pipes that a capture writes beside its dataset."""

import itertools
import os
import re
import select
import sys
import weakref
from pathlib import Path

from rffi.dataset.file_names import DEVICE_FILE_ENDINGS
from rffi.errors import RffiError
from rffi.files import OWNER_ONLY, FileKind, check_output, errors_naming, is_stream

PATIENCE_S = 2.0
_KNOWN_BY_BYTES = 32


class OutputFile:
    """Destroys nothing: an earlier file with the same `header` is renamed, and any other refused.

    Writes are not buffered, so a crash loses nothing and a pipe's reader is never behind. Only
    its owner can read a `private` file.
    """

    def __init__(self, path: Path, kind: str, header: bytes, private: bool = False) -> None:
        self.path = path
        self.impatient = False
        """Give up a pipe that nobody empties, where the run cannot wait."""
        self._unwritten_header = header
        if path == Path("-"):
            raise RffiError(f"-: the {kind} needs a file or a named pipe (see mkfifo)")
        if path.name.endswith(DEVICE_FILE_ENDINGS):
            raise RffiError(f"{path}: such names are for devices; give the {kind} another")
        # A later release may add columns behind an earlier one's.
        check_output(path, FileKind(f"a {kind}", re.escape(header[:_KNOWN_BY_BYTES])))
        with errors_naming(path):
            if path.is_file() and path.stat().st_size:
                self._set_aside()
            elif path.is_fifo():
                print(f"Opening the pipe {path}; this waits for its reader.", file=sys.stderr)
            if private and not is_stream(path):
                path.touch(OWNER_ONLY)
                path.chmod(OWNER_ONLY)  # An empty file may have been there.
            self._file = path.open("ab", buffering=0)
        self._is_file = path.is_file()
        os.set_blocking(self._file.fileno(), False)
        weakref.finalize(self, self._file.close)

    def begin(self) -> None:
        """Write the header, unless the flowgraph is only being restarted."""
        header, self._unwritten_header = self._unwritten_header, b""
        self.write(header)

    def write(self, data: bytes) -> None:
        self.check()
        rest = memoryview(data)
        with errors_naming(self.path):
            while rest and not self._file.closed:
                try:
                    if written := self._file.write(rest):
                        rest = rest[written:]
                    elif not select.select([], [self._file], [], PATIENCE_S)[1] and self.impatient:
                        self._give_up("has stopped reading")
                except BrokenPipeError:
                    self._give_up("has gone")
                except OSError:
                    if self._is_file:  # leave no torn record
                        self._file.truncate(self._file.tell() - len(data) + len(rest))
                    raise

    def check(self) -> None:
        if self._is_file and not os.fstat(self._file.fileno()).st_nlink:
            raise RffiError(f"{self.path}: was deleted while the capture was writing to it")

    def _give_up(self, reason: str) -> None:
        print(f"The reader of {self.path} {reason}; nothing more is sent to it.", file=sys.stderr)
        self._file.close()

    def _set_aside(self) -> None:
        names = (self.path.with_stem(f"{self.path.stem}.{n}") for n in itertools.count(1))
        kept = self.path.rename(next(name for name in names if not name.exists()))
        print(f"The earlier {self.path} is kept as {kept}.", file=sys.stderr)
