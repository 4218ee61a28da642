"""A helper process as its owner sees it. Helpers use other cores, leave the interpreter free and can be ended."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any, NamedTuple

from foldergate.workspace.search.source import Place

# A quarter of a contested core. With much less, a search on a busy machine would never finish.
YIELDING_NICENESS = 5


class Recipe(NamedTuple):
    """Functions are named as "module:function"."""

    place: Place
    job: str  # called as job(reader, *arguments)
    chores: str | None = None  # a generator, run a step at a time while there is no job
    niceness: int = 0


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__name__}"


class Helper:
    def __init__(self, recipe: Recipe) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __package__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the server, which then ends its helpers
            )
        self._greeted = False
        self.is_yielding = self.is_last_in_line = False
        self.since = time.monotonic()  # when it last began or ended a job
        self._send(recipe)

    def is_ready(self, timeout: float = 0) -> bool:
        """Whether it has finished starting, or died trying."""
        if not self._greeted and self.connection.poll(timeout):
            self._greeted = True
            with suppress(EOFError, ConnectionError):
                self.connection.recv()
        return self._greeted

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self, arguments: tuple[Any, ...], seconds: float) -> None:
        """The helper ends itself if the job takes longer than `seconds`; 0 sets no limit."""
        self.since = time.monotonic()
        self._send((arguments, seconds))

    def make_yield(self) -> None:
        """From now on other work goes first. Without privileges there is no way back."""
        self.is_yielding = True
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, YIELDING_NICENESS)

    def make_last_in_line(self) -> None:
        """From now on it runs only on a core that nothing else wants. A nice process still finishes its time slice."""
        self.is_last_in_line = True
        if sys.platform == "linux":
            with suppress(OSError):
                os.sched_setscheduler(self._process.pid, os.SCHED_IDLE, os.sched_param(0))

    def kill(self) -> None:
        self._process.kill()

    def end(self) -> None:
        with self._process, self.connection:
            self.kill()

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # whoever waits for its answer finds out
            self.connection.send(message)
