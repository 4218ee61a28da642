"""A helper process: runs one job at a time for the process that started it."""

import json
import pkgutil
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from foldergate.processes.protocol import CPU_SECONDS, MEMORY_BYTES, TOO_MUCH_MEMORY, Reply, Unreadable

IDLE_SECONDS = 120


def size() -> int:
    return psutil.Process().memory_info().vms


def confine(ceiling: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the file's content
    with suppress(ValueError):  # the operator has set a lower ceiling already
        resource.setrlimit(resource.RLIMIT_AS, (ceiling, ceiling))


def answer(owner: Connection) -> None:
    # SIGPROF has no handler, so the kernel ends the process even while it is deep in a C library.
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    job, arguments = json.loads(owner.recv_bytes())
    data = b"".join(iter(owner.recv_bytes, b""))
    function = pkgutil.resolve_name(job)
    reply, failure = Reply(None), None
    try:
        reply = function(data, *arguments)
    except Unreadable as error:
        failure = str(error)
    except MemoryError:
        failure = TOO_MUCH_MEMORY
    except ImportError:
        raise  # a fault of the installation must not be remembered as a fault of the file
    except BaseException as error:  # a Rust library's panic is no Exception; an error's text may quote the file
        failure = f"it is damaged or cut short ({type(error).__name__})"
    owner.send_bytes(json.dumps([failure, reply.details]).encode())
    owner.send_bytes(reply.body)


if __name__ == "__main__":
    at_start = size()  # on macOS a process starts with a vast address space
    confine(at_start + MEMORY_BYTES)
    with Connection(int(sys.argv[1])) as connection, suppress(EOFError, ConnectionError):
        # A helper that has swollen leaves, or the next file might be blamed for the lack of memory.
        while size() - at_start < MEMORY_BYTES // 4 and connection.poll(IDLE_SECONDS):
            answer(connection)
