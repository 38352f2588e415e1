"""Taking a roster one device at a time, with the user's command that makes it transmit."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from rffi.dataset.folder import Device

GRACE_S = 2.0

_RUN_WHILE_WE_LIVE = '{ (read _ <&9; kill 0) & } 9<&0; exec sh -c "$0" </dev/null'
"""Our end of its standard input closes even on kill -9, so no device is left transmitting."""


def take_turns(
    devices: Sequence[Device], command: str, count: int, timeout_s: float
) -> Generator[Device, None, None]:
    """Yields the device whose turn it is, whenever asked. Closing it ends the running command."""
    for device in devices:
        if device.rows >= count:
            continue
        deadline_s = time.monotonic() + timeout_s
        with _running(command, device) as process:
            # A command that succeeds may only have set the device going, so its turn goes on.
            while device.rows < count and not process.poll() and time.monotonic() < deadline_s:
                yield device
            status = process.poll()
        if device.rows >= count:
            outcome = "full"
        else:
            outcome = f"its command failed with status {status}" if status else "timed out"
        print(f"{device.label}: {device.rows:,} of {count:,} rows, {outcome}.", file=sys.stderr)


@contextmanager
def _running(command: str, device: Device) -> Iterator["subprocess.Popen[bytes]"]:
    """The device's facts travel in the environment, so a roster's text is never run."""
    facts = {
        "RFFI_ADDRESS": device.label,
        "RFFI_NAME": device.name,
        "RFFI_DEVICE_NUMBER": str(device.number),
    }
    # All that the command starts inherits one end of this pipe, so the other shows when all ended.
    all_ended, inherited = os.pipe()
    with subprocess.Popen(
        ["sh", "-c", _RUN_WHILE_WE_LIVE, command],
        env={**os.environ, **facts},
        stdin=subprocess.PIPE,
        stdout=sys.__stderr__,
        pass_fds=[inherited],
        start_new_session=True,
    ) as process:
        os.close(inherited)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
                select.select([all_ended], [], [], GRACE_S)
                with suppress(subprocess.TimeoutExpired):  # ssh closes what it inherits.
                    process.wait(GRACE_S)
                os.killpg(process.pid, signal.SIGKILL)
            os.close(all_ended)
