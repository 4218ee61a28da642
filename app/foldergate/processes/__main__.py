"""A helper process: runs one job at a time for the process that started it, and never outlives that process."""

import fcntl
import json
import os
import pickle
import pkgutil
import resource
import signal
import socket
import sys

from foldergate.errors import Refusal
from foldergate.processes.protocol import MOST_HANDLES, REPLY_SIZES, REQUEST_SIZE, Reply, Unreadable


def confine() -> None:
    sandbox, memory, niceness = pickle.load(sys.stdin.buffer)
    # Only the owner holds the other end of standard input. On Linux its closing sends SIGIO, which is fatal.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    os.nice(niceness)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold files' content
    limit = resource.RLIMIT_DATA
    if sys.platform != "linux":  # macOS limits only the address space, which is vast from the start
        import psutil

        limit, memory = resource.RLIMIT_AS, psutil.Process().memory_info().vms + memory
    operators, _ = resource.getrlimit(limit)
    if operators == resource.RLIM_INFINITY or operators > memory:
        resource.setrlimit(limit, (memory, memory))
    sandbox.enter()


def run(function: str, arguments: list[object]) -> tuple[str, Reply]:
    """How the job ended, and its reply or the words for its failure."""
    try:
        return "done", pkgutil.resolve_name(function)(*arguments)
    except Unreadable as error:
        # Libraries report a lack of memory as damage, so a verdict that rests on their error is not final.
        return "failed" if error.__context__ else "unreadable", Reply(str(error))
    except Refusal as error:
        return "refused", Reply([str(error), error.reason])
    except MemoryError:
        return "out of memory", Reply(None)
    except ImportError:
        raise  # a fault of the installation must not be remembered as a fault of the file
    except BaseException as error:  # a Rust library's panic is no Exception; an error's text may quote the file
        return "failed", Reply(f"it is damaged or cut short ({type(error).__name__})")


def answer(owner: socket.socket) -> None:
    size, handles, _, _ = socket.recv_fds(owner, REQUEST_SIZE.size, MOST_HANDLES)
    if not size:
        sys.exit()
    request = owner.recv(REQUEST_SIZE.unpack(size)[0], socket.MSG_WAITALL)
    function, arguments, seconds, takes_list = pickle.loads(request)
    # SIGPROF has no handler, so the kernel ends the process even while it is deep in a C library.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    ending, reply = run(function, [handles if takes_list else next(iter(handles), None), *arguments])
    for handle in handles:
        os.close(handle)
    head = json.dumps([ending, reply.details]).encode()
    owner.sendall(REPLY_SIZES.pack(len(head), len(reply.body)) + head)
    owner.sendall(reply.body)


if __name__ == "__main__":
    connection = socket.socket(fileno=int(sys.argv[1]))
    confine()
    while True:
        answer(connection)
