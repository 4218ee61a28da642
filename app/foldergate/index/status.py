"""Asks the index's keeper what it knows. Any process may."""

import hashlib
import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from foldergate.config.settings import Settings

SOCKET = "socket"
_ANSWER_SECONDS = 1


class IndexStatus(NamedTuple):
    state: Literal["building", "ready", "scanning"]
    reason: str = ""  # why searches scan
    files: int = 0
    size: int = 0  # bytes on disk


def index_status(settings: Settings) -> IndexStatus:
    return ask(index_folder(settings))[2]


def index_folder(settings: Settings) -> Path:
    roots = repr(sorted((name, os.fspath(root.given_path)) for name, root in settings.roots.items()))
    return settings.state_path / "cache" / "index" / hashlib.sha256(roots.encode()).hexdigest()[:16]


def ask(folder: Path) -> tuple[str | None, list[str], IndexStatus]:
    """The current table's name, the paths that have changed since it was written, and the state."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as asker:
        asker.settimeout(_ANSWER_SECONDS)
        with socket_address(folder) as address:
            asker.connect(address)
        name, changed, status = json.loads(b"".join(iter(lambda: asker.recv(65536), b"")))
        return name, changed, IndexStatus(*status)
    return None, [""], IndexStatus("scanning", "no process keeps an index; the log says why")


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A short way to the socket, because its own path may be longer than an address can be."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{handle}/{SOCKET}"
    finally:
        os.close(handle)
