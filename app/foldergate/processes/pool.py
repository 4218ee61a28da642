"""This process's helpers: started on demand, reused, and replaced when they die."""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.connection import Pipe

from foldergate.errors import Refusal
from foldergate.processes.protocol import CPU_SECONDS, TOO_MUCH_MEMORY, Reply, Unreadable

WALL_SECONDS = 4 * CPU_SECONDS  # for a helper that is stuck without using the processor
# Only what Python needs in order to start: the server's environment may hold secrets.
INHERITED = ("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
CAUSES: dict[int, str] = {
    -signal.SIGPROF: f"it takes more than {CPU_SECONDS} seconds to open",
    -signal.SIGABRT: f"it is damaged, or {TOO_MUCH_MEMORY}",
    -signal.SIGSEGV: f"it is damaged, or {TOO_MUCH_MEMORY}",
    -signal.SIGTRAP: f"it is damaged, or {TOO_MUCH_MEMORY}",
}


class Helper:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "foldergate.processes", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # libraries quote their input in warnings
                cwd="/",
                env={name: os.environ[name] for name in INHERITED if name in os.environ},
                start_new_session=True,
            )
        _alive.add(self)

    def ask(self, job: str, arguments: Sequence[str], pieces: Iterable[bytes]) -> tuple[str | None, Reply]:
        watchdog = threading.Timer(WALL_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            self.connection.send_bytes(json.dumps([job, arguments]).encode())
            for piece in filter(None, pieces):
                self.connection.send_bytes(piece)
            self.connection.send_bytes(b"")
            failure, details = json.loads(self.connection.recv_bytes())
            return failure, Reply(details, self.connection.recv_bytes())
        finally:
            watchdog.cancel()

    def end(self) -> int:
        _alive.discard(self)
        self.process.kill()
        self.connection.close()
        return self.process.wait()


_alive: set[Helper] = set()
_idle: list[Helper] = []


def run(job: str, arguments: Sequence[str], pieces: Callable[[], Iterable[bytes]]) -> Reply:
    """Call the function named `module:function` in a helper, with the joined pieces and the arguments.

    Blocks until the job is over. A helper that was killed, or had left for want of work, is replaced and the job is
    tried once more. Raises Unreadable when the input is to blame.
    """
    for helper in map(_take, (False, True)):
        try:
            failure, reply = helper.ask(job, arguments, pieces())
        except (EOFError, ConnectionError):
            if cause := CAUSES.get(helper.end()):
                raise Unreadable(cause) from None
            continue
        except BaseException:
            helper.end()
            raise
        _idle.append(helper)
        if failure:
            raise Unreadable(failure)
        return reply
    raise Refusal("The process that opens this kind of file stopped. Try again.", "helper process died")


def _take(fresh: bool) -> Helper:
    while not fresh:
        try:
            helper = _idle.pop()
        except IndexError:
            break
        if helper.process.poll() is None:
            return helper
        helper.end()
    return Helper()


@atexit.register
def _end_all() -> None:
    for helper in list(_alive):
        helper.process.kill()
        helper.process.wait()
