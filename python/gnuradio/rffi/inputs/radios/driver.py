"""A radio's driver, kept in a process of its own.

When a radio is unplugged, drivers throw in destructors and in their own threads, or hang. Nothing
within the process can survive that. Here it only ends the stream in a pipe.
"""

import fcntl
import subprocess
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from gnuradio.rffi.inputs.radios.tuning_plan import Granted, TuningPlan
from rffi.child_process import python_command
from rffi.errors import RffiError

PROGRAM = "from gnuradio.rffi.inputs.radios.driver_process import main; main()"
OPENING_LIMIT_S = 180.0
"""A USRP may have to load its FPGA over USB 2."""
CLOSING_LIMIT_S = 3
_PIPE_BYTES = 1 << 20
_STANDARD_ERROR = 2


class Driver:
    """Opens the radio for each of `plans` in turn. Raises the RffiError that says why it cannot."""

    def __init__(self, plans: list[TuningPlan]) -> None:
        their_orders, self._orders = Pipe(duplex=False)
        self.stream, their_stream = Pipe(duplex=False)
        with suppress(OSError):  # Fewer wake-ups, where the system allows it.
            fcntl.fcntl(self.stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._orders.send(plans)
        with their_orders, their_stream:
            descriptors = their_orders.fileno(), their_stream.fileno()
            process = subprocess.Popen(
                python_command(PROGRAM, *descriptors),
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C is for us, who end it in good order.
            )
        self.close = weakref.finalize(self, _end, process, self._orders)
        """Ends the process, and so the stream. Call it as often as you like, or not at all."""
        try:
            self.granted = self._await_opening(plans[0].name)
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        """From now on `stream` carries what a `radio_pipe` reads."""
        with suppress(OSError):  # If it has ended already, the stream says so.
            self._orders.send("start")

    def _await_opening(self, name: str) -> Granted:
        if not self.stream.poll(OPENING_LIMIT_S):
            raise RffiError(f"{name}: its driver did not answer for {OPENING_LIMIT_S:g} s")
        try:
            answer: Granted | RffiError = self.stream.recv()
        except EOFError:
            raise RffiError(f"{name}: its driver failed; see its messages above") from None
        if isinstance(answer, RffiError):
            raise answer
        return answer


def _end(process: subprocess.Popen[bytes], orders: Connection) -> None:
    orders.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(CLOSING_LIMIT_S)
    process.kill()
    process.wait()
