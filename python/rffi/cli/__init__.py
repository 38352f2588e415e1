"""The commands. Their modules import heavy libraries only after parsing, so `--help` is quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rffi.errors import RffiError


@contextmanager
def plain_errors(program: str) -> Iterator[None]:
    """End the program with one line, not a traceback, on a failure that the user can mend."""
    try:
        yield
    except RffiError as error:
        sys.exit(f"{program}: error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"{program}: error: {place}{error.strerror or error}")
    except MemoryError:
        sys.exit(f"{program}: error: out of memory")
    except KeyboardInterrupt:
        sys.exit(130)
