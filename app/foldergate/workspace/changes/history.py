"""Keeps what changes destroy. A version belongs to the place on the host where it was, and never follows a move."""

import hashlib
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, exists, select

from foldergate.access.patterns import plain
from foldergate.config.history import HistorySettings
from foldergate.config.settings import Settings
from foldergate.config.values import MIB
from foldergate.errors import Refusal
from foldergate.store.database import Store, StoreError
from foldergate.store.tables.history import history, history_pieces, history_usage
from foldergate.workspace.changes.attributes import Attributes
from foldergate.workspace.changes.snapshots import Snapshot
from foldergate.workspace.files import show_size
from foldergate.workspace.paths import join
from foldergate.workspace.tree import Tree

# SQLite has one writer, and every call's audit row waits for it. No transaction here carries more than a piece.
_PIECE_BYTES = MIB
# Charged for each version, so that a flood of empty files fills the quota too.
_ROW_BYTES = 400
_UNCLAIMED_SECONDS = 3600
_PRUNED_AT_ONCE = 200

_ADD_VERSION = history.insert()
_ADD_PIECE = history_pieces.insert()
_USAGE = select(history_usage)
_ADD_USER = history_usage.insert()
_CHARGE = (
    history_usage.update()
    .where(history_usage.c.user_name == bindparam("user"))
    .values(charged_bytes=history_usage.c.charged_bytes + bindparam("change"))
)

Version = Row[Any]


def host_path(tree: Tree, path: str) -> bytes:
    """Not the path in the tree, or a root that was pointed elsewhere would offer another folder's files."""
    root, inside = tree.split(path)
    return os.fsencode(root.path / inside) if root else b""


def tree_path(tree: Tree, on_host: bytes) -> str | None:
    """None in a folder that is no longer served."""
    path = Path(os.fsdecode(on_host))
    inside = (join(r.name, str(path.relative_to(r.path))) for r in tree.roots.values() if path.is_relative_to(r.path))
    return next(inside, None)


class Keeping:
    """One version on its way into the history. It counts as kept once the transaction given to `finish` commits."""

    def __init__(self, store: Store, settings: HistorySettings, user: str, snapshot: Snapshot) -> None:
        self._store = store
        self._settings = settings
        self._user = user
        self._snapshot = snapshot
        self._content_id = os.urandom(16).hex()
        self._size = 0
        self._last_piece: dict[str, Any] | None = None

    def prepare(self) -> None:
        """Compress the content, and store all of it but the last piece."""
        content = memoryview(self._snapshot.content)
        for number, start in enumerate(range(0, len(content), _PIECE_BYTES)):
            if self._last_piece:
                with self._store.write(durable=False) as connection:
                    self._check_room(connection, self._size)
                    connection.execute(_ADD_PIECE, self._last_piece)
            data = zlib.compress(content[start : start + _PIECE_BYTES], 1)
            self._size += len(data)
            self._last_piece = {"content_id": self._content_id, "number": number, "time": time.time(), "data": data}

    def finish(self, connection: Connection, path: bytes, operation: str) -> None:
        snapshot = self._snapshot
        charge = self._size + _ROW_BYTES + len(path) + len(str(snapshot.attributes))
        self._store.lock(connection, "history")
        if self._user in self._check_room(connection, charge):
            connection.execute(_CHARGE, {"user": self._user, "change": charge})
        else:
            connection.execute(_ADD_USER, {"user_name": self._user, "charged_bytes": charge})
        if self._last_piece:
            connection.execute(_ADD_PIECE, self._last_piece)
        version = {
            "place": _place(path),
            "host_path": path,
            "time": time.time(),
            "user_name": self._user,
            "operation": operation,
            "kind": snapshot.kind,
            "version": snapshot.version,
            "size": len(snapshot.content),
            "charged_bytes": charge,
            "attributes": snapshot.attributes and snapshot.attributes._asdict(),
            "content_id": self._content_id,
        }
        connection.execute(_ADD_VERSION, version)

    def abandon(self) -> None:
        """Take back the stored pieces of a version that was refused. Pruning does it if this cannot."""
        if len(self._snapshot.content) > _PIECE_BYTES:
            with suppress(StoreError), self._store.write(durable=False) as connection:
                connection.execute(history_pieces.delete().where(history_pieces.c.content_id == self._content_id))

    def _check_room(self, connection: Connection, size: int) -> dict[str, int]:
        """What each user's versions take, if `size` more fits."""
        used: dict[str, int] = {row.user_name: row.charged_bytes for row in connection.execute(_USAGE)}
        for whose, setting, taken in (
            ("Your share of the history", "max_bytes_per_user", used.get(self._user, 0)),
            ("The history", "max_bytes", sum(used.values())),
        ):
            if taken + size > (quota := getattr(self._settings, setting)):
                raise Refusal(
                    f"{whose} ({show_size(quota)}) has no room for what this would replace, so nothing was changed. "
                    f"Room returns as versions pass {self._settings.retention_days:g} days, or the server's operator "
                    f"can raise history.{setting}.",
                    f"history.{setting}",
                )
        return used


def versions(store: Store, settings: Settings) -> list[Version]:
    """All that are kept, newest first."""
    with store.read() as connection:
        return list(connection.execute(_kept(settings).order_by(history.c.id.desc())))


def newest(store: Store, settings: Settings, path: bytes, count: int, *, but: str, only: str = "") -> list[Version]:
    """The newest versions of one host path, without the version `but`. A busy file has thousands."""
    query = _kept(settings).where(history.c.place == _place(path), history.c.host_path == path)
    query = query.where(history.c.version == only if only else history.c.version != but)
    with store.read() as connection:
        return list(connection.execute(query.order_by(history.c.id.desc()).limit(count)))


def look_alikes(store: Store, settings: Settings, path: bytes) -> list[bytes]:
    """Those host paths that have versions, of `path` and all that look like it."""
    query = _kept(settings).where(history.c.place == _place(path)).with_only_columns(history.c.host_path)
    with store.read() as connection:
        return list(connection.scalars(query.distinct()))


def load(store: Store, version: Version) -> Snapshot:
    query = select(history_pieces.c.data).where(history_pieces.c.content_id == version.content_id)
    with store.read() as connection:
        pieces = connection.scalars(query.order_by(history_pieces.c.number)).all()
    with suppress(zlib.error):
        content = b"".join(map(zlib.decompress, pieces))
        if len(content) == version.size:
            attributes = Attributes(**version.attributes) if version.attributes else None
            return Snapshot(version.kind, content, version.version, attributes)
    raise Refusal(f"The history's copy of version {version.version} is damaged or has just expired.", "version damaged")


def prune(store: Store, settings: Settings) -> int:
    """Remove the versions that are past their retention, and say how many. Any number of workers may at once."""
    expired = select(history.c.id).where(history.c.time < _oldest_kept(settings)).limit(_PRUNED_AT_ONCE)
    removal = history.delete().where(history.c.id.in_(expired)).returning(history.c.user_name, history.c.charged_bytes)
    removed = 0
    while True:
        with store.write(durable=False) as connection:
            store.lock(connection, "history")
            rows = connection.execute(removal).all()
            freed: Counter[str] = Counter()
            for user, size in rows:
                freed[user] += size
            for user, size in freed.items():
                connection.execute(_CHARGE, {"user": user, "change": -size})
        removed += len(rows)
        if len(rows) < _PRUNED_AT_ONCE:
            break
    for content_id in _unclaimed(store):
        with store.write(durable=False) as connection:
            connection.execute(history_pieces.delete().where(history_pieces.c.content_id == content_id))
        time.sleep(0.001)  # SQLite's waiters poll, so they need a gap to get in
    return removed


def _unclaimed(store: Store) -> Iterator[str]:
    """The contents that no version names: those of expired versions, and of changes that crashed."""
    query = select(history_pieces.c.content_id).where(
        history_pieces.c.time < time.time() - _UNCLAIMED_SECONDS,
        ~exists().where(history.c.content_id == history_pieces.c.content_id),
    )
    with store.read() as connection:
        return iter(connection.scalars(query.distinct()).all())


def _kept(settings: Settings) -> Select[Any]:
    return select(history).where(history.c.time >= _oldest_kept(settings))


def _oldest_kept(settings: Settings) -> float:
    return time.time() - settings.history.retention_days * 86_400


def _place(path: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(plain(os.fsdecode(path)))).digest()
