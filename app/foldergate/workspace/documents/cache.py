"""Helpers' replies on disk, a file each, shared by every process that is given the folder."""

import hashlib
import json
import os
import random
import shutil
import struct
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from foldergate.disk.files import Stamp
from foldergate.formats.revision import REVISION
from foldergate.processes.protocol import Reply

# An entry is the body, the details and then their sizes. With the body first, its handle can stand for a file.
_SIZES = struct.Struct("=QQ")
_BLOCK = 4096  # what even the smallest entry takes on disk


def key_of(job: tuple[str, ...], stamp: Stamp) -> str:
    return hashlib.sha256(repr((REVISION, job, stamp)).encode()).hexdigest()


class Stored:
    """A reply in a file, of which only the parts that are asked for are read. Raises ValueError if it is damaged."""

    def __init__(self, handle: int) -> None:
        """Takes over the handle."""
        self.handle = handle
        weakref.finalize(self, os.close, handle)
        end = os.fstat(handle).st_size - _SIZES.size
        self.size, self._details_size = _SIZES.unpack(os.pread(handle, _SIZES.size, max(0, end)).ljust(_SIZES.size))
        if self.size + self._details_size != end:
            raise ValueError("the entry is not whole")

    def read(self, offset: int, size: int) -> bytes:
        """A part of the body."""
        return os.pread(self.handle, max(0, min(size, self.size - offset)), offset)

    def details(self) -> Any:
        return json.loads(os.pread(self.handle, self._details_size, self.size))


def look_up(folder: Path, key: str) -> Stored | None:
    try:
        return Stored(os.open(f"{folder}/{key}", os.O_RDONLY))
    except (OSError, ValueError):
        return None


class Cache:
    """Entries appear whole or not at all. It keeps to `max_bytes`, and never takes more of a disk than it leaves free.

    The cache is only ever a saving: with a full disk, a damaged entry or a deleted folder, the work is done again.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self._max_bytes = max_bytes
        self._used = self._room = self._written = 0  # the first two as of the last sweep, the last since then

    def make_folder(self) -> None:
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def put(self, key: str, reply: Reply) -> Stored:
        """The stored reply, which can be read even if the cache had no room for it."""
        details = json.dumps(reply.details).encode()
        pieces = reply.body, details, _SIZES.pack(len(reply.body), len(details))
        size = sum(map(len, pieces)) + _BLOCK
        self._written += size
        if self._written > self._room // 20:
            self.sweep(size)
        if size <= self._room:
            with suppress(OSError):
                handle, draft = tempfile.mkstemp(dir=self.folder)  # one that is left behind is swept like an entry
                with open(handle, "wb") as entry:
                    entry.writelines(pieces)
                os.replace(draft, self.folder / key)
        if stored := look_up(self.folder, key):
            return stored
        # In memory where the system can, so that documents' text is on no disk but the state's.
        with open(os.memfd_create(key), "wb") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file:
            file.writelines(pieces)
            file.flush()
            return Stored(os.dup(file.fileno()))

    def give_way(self) -> None:
        """Call it now and then, since other files may be filling the disk."""
        with suppress(OSError):
            if shutil.disk_usage(self.folder).free < self._used:
                self.sweep()

    def sweep(self, wanted: int = 0) -> None:
        """Remove entries until `wanted` more bytes fit, unless they never can."""
        with suppress(OSError):
            sizes = {}
            for entry in list(os.scandir(self.folder)):
                with suppress(FileNotFoundError):  # another process is sweeping too
                    sizes[entry.path] = entry.stat().st_size + _BLOCK
            self._used, self._written = sum(sizes.values()), 0
            self._room = min(self._max_bytes, (self._used + shutil.disk_usage(self.folder).free) // 2)
            kept = self._room * 0.95 - (wanted if wanted <= self._room else 0)
            # Searches go through the files in one order. If the least recently used went first, a cache that is a
            # little too small would always have just dropped the entry that comes next.
            for path in random.sample(list(sizes), len(sizes)):
                if self._used <= kept:
                    break
                Path(path).unlink(missing_ok=True)
                self._used -= sizes[path]
