"""Helper processes, which the program that started them ends."""

import signal
import sys


def python_command(program: str, *arguments: object) -> list[str]:
    """With our own path: -m or a plain -c would take modules from the working folder."""
    program = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; {program}"
    return [sys.executable, "-c", program, *map(str, arguments)]


def ignore_stop_signals() -> None:
    """Ctrl-C and systemd signal every process of a program. A helper ends when its pipe does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
