"""Helpers' replies on disk, a file each, shared by every process that is given the folder."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from foldergate.processes.protocol import Reply, Unreadable

BLOCK = 4096  # what even the smallest entry takes on disk


class Cache:
    """Entries appear whole or not at all, and the least recently used go first.

    The cache is only ever a saving: with a full disk, a damaged entry or a deleted folder, the work is done again.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        self._unswept = max_bytes  # so that a process's first write checks what earlier processes left

    def get(self, key: str) -> Reply | None:
        """The remembered reply, if any. Raises a remembered failure."""
        try:
            with open(self.folder / key, "rb") as entry:
                failure, details, size = json.loads(entry.readline())
                body = entry.read()
                os.utime(entry.fileno())
        except (OSError, ValueError):
            return None
        if failure:
            raise Unreadable(failure)
        return Reply(details, body) if len(body) == size else None

    def put(self, key: str, outcome: Reply | Unreadable) -> None:
        failure, reply = (None, outcome) if isinstance(outcome, Reply) else (str(outcome), Reply(None))
        head = json.dumps([failure, reply.details, len(reply.body)]).encode() + b"\n"
        self._unswept += len(head) + len(reply.body) + BLOCK
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=self.folder)  # one that is left behind is swept like an entry
            with open(descriptor, "wb") as entry:
                entry.writelines((head, reply.body))
            os.replace(draft, self.folder / key)
        if self._unswept > self.max_bytes // 20:
            self._unswept = 0
            self._sweep()

    def _sweep(self) -> None:
        entries = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for entry in listing:
                with suppress(FileNotFoundError):  # another process is sweeping too
                    status = entry.stat()
                    entries.append((status.st_mtime_ns, status.st_size + BLOCK, entry.path))
        room = self.max_bytes * 0.9
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)
