"""A server's memory, as the proportional set size of all its processes, and inputs that strain it."""

import json
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

SOURCES = {
    f"src/{n // 50}/module{n}.py": f"# café {n}\n"
    + "".join(f"def step{i}(x):\n    return x + {n}\n\n\n" for i in range(60))
    for n in range(2050)
}
SEARCH_OF_ALL_FILES = ("search_files", {"pattern": r"[a-z]{45}\d|x \+ 2049"})


def megabytes(server):
    top, total = psutil.Process(server.process.pid), 0
    for process in (top, *top.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def at_once(server, calls):
    """The replies to these (user, tool, arguments), and the most megabytes that were seen meanwhile."""
    clients = [server.client(user) for user, _, _ in calls]
    with ThreadPoolExecutor(len(calls)) as threads:
        running = [
            threads.submit(client.call, tool, **arguments)
            for client, (_, tool, arguments) in zip(clients, calls, strict=True)
        ]
        peak = megabytes(server)
        while wait(running, 0.02).not_done:
            peak = max(peak, megabytes(server))
    return [call.result() for call in running], peak


def huge_png(side=15_780):
    """249 million black pixels of one bit each, in a few kilobytes."""

    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header, rows = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0), bytes((1 + (side + 7) // 8) * side)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def long_notebook(size):
    """One with about `size` bytes of text, in lines of 1,000."""
    return json.dumps({"cells": [{"cell_type": "raw", "source": ["x" * 999 + "\n"] * (size // 1000)}]})
