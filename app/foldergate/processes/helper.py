"""A helper process as its owner sees it."""

import io
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from foldergate.errors import TimedOut
from foldergate.processes.protocol import REPLY_SIZES, REQUEST_SIZE, Reply
from foldergate.processes.sandbox import Sandbox

# Gives a time on `time.monotonic()`. It is asked again and again, since it moves up when a caller goes away.
Deadline = Callable[[], float]

POLL_SECONDS = 0.1
_GRACE_POLLS = 3  # a job that ends this soon after its deadline hands over what it has, and its helper is kept
_LARGEST_REPLY = 208 * 2**20
_PIECE_BYTES = 2**20
# Only what is needed to find programs and libraries: the server's environment may hold secrets.
_INHERITED = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "PATH"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "TESSDATA_PREFIX"),
)
# The pool decides how many cores are used, and each thread's stack would count as the helper's memory.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_THREAD_LIMIT", "RAYON_NUM_THREADS"), "1")


class Job(NamedTuple):
    """A helper calls `function(handle, *arguments)`, which returns a Reply or raises Unreadable or a Refusal."""

    function: str  # as "module:name"
    arguments: tuple[object, ...]
    sandbox: Sandbox
    handle: int | list[int] | None = None  # an open file, or up to MOST_HANDLES, of which the helper gets copies
    seconds: float = 60  # of processor time
    is_large: bool = False  # it is known to need the large helper, so no time is lost on trying a small one


class Helper:
    def __init__(self, sandbox: Sandbox, memory: int, *, is_background: bool) -> None:
        self.sandbox, self.is_background = sandbox, is_background
        self.last_used = time.monotonic()
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(POLL_SECONDS)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "foldergate.processes", str(theirs.fileno())],
                bufsize=0,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # libraries quote their input in warnings
                cwd="/",
                env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the server, which then ends its helpers
            )
        assert self._process.stdin
        with suppress(BrokenPipeError):  # its first job finds out
            # The server goes before its helpers, and they go before those that work in the background.
            self._process.stdin.write(pickle.dumps((sandbox, memory, 10 if is_background else 5)))
        self._late_polls = 0

    def ask(self, job: Job, deadline: Deadline) -> tuple[str, Reply]:
        """How the job ended, and its reply. Raises TimedOut, and ConnectionError if the helper has died."""
        self._late_polls = 0
        handles = [job.handle] if isinstance(job.handle, int) else job.handle or []
        request = pickle.dumps((job.function, job.arguments, job.seconds, isinstance(job.handle, list)))
        socket.send_fds(self._socket, [REQUEST_SIZE.pack(len(request))], handles)
        self._transfer(self._socket.send, memoryview(request), deadline)
        head_size, body_size = REPLY_SIZES.unpack(self._receive(REPLY_SIZES.size, deadline))
        if head_size + body_size > _LARGEST_REPLY:
            return "out of memory", Reply(None)
        ending, details = json.loads(self._receive(head_size, deadline))
        body = io.BytesIO()  # which, unlike a bytearray, becomes bytes without a second copy
        while missing := body_size - body.tell():
            body.write(self._receive(min(missing, _PIECE_BYTES), deadline))
        self.last_used = time.monotonic()
        return ending, Reply(details, body.getvalue())

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> int:
        """End it and any program that it started. Gives its exit status."""
        with self._process, self._socket, suppress(ProcessLookupError, PermissionError):
            if self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.returncode

    def _receive(self, size: int, deadline: Deadline) -> bytearray:
        received = bytearray(size)
        self._transfer(self._socket.recv_into, memoryview(received), deadline)
        return received

    def _transfer(self, move: Callable[[memoryview], int], rest: memoryview, deadline: Deadline) -> None:
        while rest:
            try:
                count = move(rest)
            except TimeoutError:
                self._late_polls += time.monotonic() > deadline()
                if self._late_polls > _GRACE_POLLS:
                    raise TimedOut from None
                continue
            if not count:
                raise ConnectionResetError
            rest = rest[count:]
