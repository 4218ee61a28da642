"""The contents of versions. Each is compressed whole, or against an earlier version that is called its base."""

import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from foldergate.config.values import MIB
from foldergate.errors import Refusal
from foldergate.store.database import Store, StoreError
from foldergate.store.tables.history import history, history_pieces

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# SQLite has one writer, and every call's audit row waits for it. No transaction here carries more than a piece.
_PIECE_BYTES = MIB
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.checksum_flag: 1,
    # Together these find matches anywhere in a base, even in the largest file that can be changed.
    zstd.CompressionParameter.window_log: 25,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}

Version = Row[Any]


class Damaged(Refusal):
    def __init__(self, version: Version) -> None:
        message = f"The history's copy of version {version.version} is damaged or has just expired."
        super().__init__(message, "version damaged")


class Packed:
    """A content on its way into the store."""

    def __init__(self, store: Store, content: bytes, base: Version | None) -> None:
        self._store = store
        self.id = os.urandom(16).hex()
        self.base = base
        try:
            prefix = load(store, base) if base else b""
        except Damaged:
            self.base, prefix = None, b""
        self._data = zstd.compress(content, options=_OPTIONS, zstd_dict=_as_prefix(prefix))
        self.size = len(self._data)

    @contextmanager
    def storing(self, *, durable: bool) -> Iterator[Connection]:
        """The transaction that adds the last piece, with the history locked. If it fails, no piece stays."""
        *others, last = range(0, self.size, _PIECE_BYTES)
        try:
            for start in others:
                with erasing(self._store) as connection:
                    self._add(connection, start)
            with erasing(self._store, durable=durable) as connection:
                self._store.lock(connection, "history")
                yield connection
                self._add(connection, last)
        except (Refusal, StoreError):
            if others:
                with suppress(StoreError):  # pruning does it later
                    discard(self._store, self.id)
            raise

    def _add(self, connection: Connection, start: int) -> None:
        piece = {"content_id": self.id, "number": start // _PIECE_BYTES, "time": time.time()}
        connection.execute(history_pieces.insert(), piece | {"data": self._data[start : start + _PIECE_BYTES]})


@contextmanager
def erasing(store: Store, *, durable: bool = False) -> Iterator[Connection]:
    """A transaction in which SQLite overwrites the space that it frees, so that no stray copy outlasts a purge."""
    with store.write(durable=durable) as connection:
        if store.is_sqlite:
            connection.exec_driver_sql("PRAGMA secure_delete=ON").close()
        yield connection


def discard(store: Store, content_id: str) -> None:
    """Remove a content, unless a version has it: a commit that was reported as failed may have been made."""
    is_named = exists().where(history.c.content_id == content_id)
    with erasing(store) as connection:
        connection.execute(history_pieces.delete().where(history_pieces.c.content_id == content_id, ~is_named))


def stored_size(connection: Connection, version: Version) -> int:
    query = select(func.length(history_pieces.c.data)).where(history_pieces.c.content_id == version.content_id)
    return sum(connection.scalars(query))


def chain(connection: Connection, version: Version) -> list[Version]:
    """`version` as it is stored now, its base, and so on to one that is stored whole. Empty if it has gone."""
    found: list[Version] = []
    query = select(history).where(history.c.id == version.id, history.c.version == version.version)
    while row := connection.execute(query).first():
        found.append(row)
        query = select(history).where(history.c.id == row.base_id)
    return found


def load(store: Store, version: Version) -> bytes:
    content = b""
    with store.read() as connection, suppress(zlib.error, zstd.ZstdError):
        # One snapshot, since pruning may give a version another base meanwhile.
        connection.exec_driver_sql("BEGIN" if store.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for row in reversed(chain(connection, version)):
            query = select(history_pieces.c.data).where(history_pieces.c.content_id == row.content_id)
            pieces = connection.scalars(query.order_by(history_pieces.c.number)).all()
            if pieces and pieces[0].startswith(_ZSTD_MAGIC):
                content = zstd.decompress(b"".join(pieces), zstd_dict=_as_prefix(content))
            else:  # as the first release stored it
                content = b"".join(map(zlib.decompress, pieces))
        if len(content) == version.size:
            return content
    raise Damaged(version)


def _as_prefix(base: bytes) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(base, is_raw=True).as_prefix if len(base) >= 8 else None  # zstd takes nothing shorter
