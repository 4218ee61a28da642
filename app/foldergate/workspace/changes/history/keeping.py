"""What one change adds to the history."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, select

from foldergate.config.values import MIB
from foldergate.errors import Refusal
from foldergate.store.tables.history import history, history_files, history_usage
from foldergate.workspace.amounts import show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history import contents, journal, places, pruning, versions
from foldergate.workspace.changes.history.contents import Packed, Version
from foldergate.workspace.changes.history.identities import steps_to
from foldergate.workspace.changes.history.journal import Deed
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.changes.snapshots import Snapshot

# Charged for each version, so that a flood of empty files fills the quota too.
_ROW_BYTES = 400
# A restore may pass a quota by the quota's own size, or by this much if that is more.
_LEAST_RESERVE_BYTES = 256 * MIB
_LONGEST_CHAIN = 16
# After each save by an editor, a change looks for the file that was there before. This keeps that quick.
_MOST_SEARCHED = 50_000


class Keeping:
    """A change to what is at `path`: `begin` comes before it, and `finish` or `undo` after it."""

    def __init__(self, call: FileCall, path: str, *, restores: list[File] | None = None) -> None:
        """A restore passes the files that it has found near the path."""
        self._call, self._path, self._readers = call, path, call.access.readers(path)
        self._store, self._settings = call.workspace.store, call.workspace.settings.history
        self._is_restore = restores is not None
        self._near = restores if restores is not None else places.near(self._store, call.tree, path, _MOST_SEARCHED)
        self._files = [file for file in self._near if file.path == path]
        self._file_id = self._new_file_id = _new_id()
        self._content_id = ""

    @contextmanager
    def begin(self, destroys: Snapshot | None, makes: str) -> Iterator[Connection]:
        """The durable transaction that keeps `destroys`."""
        if destroys is None:
            with self._store.write() as connection:
                self._store.lock(connection, "history")
                self._note_change(connection, makes)
                yield connection
            return
        user, file_versions = self._call.record.user, versions.of_files(self._settings, self._files)
        with self._store.read() as connection:
            newest = connection.execute(file_versions.limit(1)).first()
            number, base = self._base(connection, destroys)
        packed = Packed(self._store, destroys.content, base)
        charge = packed.size + _ROW_BYTES + len(self._path) + len(str(destroys.attributes))
        with self._store.read() as connection:
            self._check_room(connection, charge)
        with packed.storing(durable=True) as connection:
            self._check_room(connection, charge)
            if packed.base and not pruning.is_kept(connection, self._settings, packed.base):
                raise Refusal("The file's history changed just now, so nothing was changed. Try again.", "history busy")
            version = {
                "file_id": self._note_change(connection, makes),
                "readers_id": versions.add_readers(self._store, connection, self._readers),
                "author": versions.author_of(destroys.version, self._files, newest),
                "time": time.time(),
                "user_name": user,
                "operation": self._call.record.operation,
                "kind": destroys.kind,
                "version": destroys.version,
                "size": len(destroys.content),
                "charged_bytes": charge,
                "attributes": destroys.attributes and destroys.attributes._asdict(),
                "content_id": packed.id,
                "base_id": packed.base and packed.base.id,
                "number": number,
            }
            connection.execute(history.insert(), version)
            versions.charge(self._store, connection, user, charge)
            yield connection
        self._content_id = packed.id

    def finish(self, deeds: Sequence[Deed]) -> None:
        """Note the identities that the change has left. Deeds after the first made what a new folder holds."""
        tree = self._call.tree
        values = places.columns(tree, self._path, steps_to(tree, self._path))
        ids = [self._new_file_id, *(file.row.id for file in self._files)]
        inside = [_new_file(self._call, deed, author=self._call.record.user) for deed in deeds[1:]]
        with self._store.write(durable=False) as connection:
            self._store.lock(connection, "history")
            connection.execute(history_files.update().where(history_files.c.id.in_(ids)), values)
            if inside:
                connection.execute(history_files.insert(), inside)
            journal.add(connection, self._call, deeds, [self._file_id, *(row["id"] for row in inside)])

    def undo(self) -> None:
        """Take back what `begin` stored, since the change was not made."""
        with self._store.write(durable=False) as connection:
            self._store.lock(connection, "history")
            for row in (file.row for file in self._files):
                values = {"version": row.version, "author": row.author, "time": row.time}
                connection.execute(history_files.update().where(history_files.c.id == row.id), values)
            connection.execute(history_files.delete().where(history_files.c.id == self._new_file_id))
        pruning.remove(self._store, history.c.content_id == self._content_id)

    def _note_change(self, connection: Connection, makes: str) -> str:
        """Record who is about to leave which version at the path. Returns the id of the file to keep versions for."""
        tree = self._call.tree
        change = {"version": makes, "author": self._call.record.user, "time": time.time()}
        for file in self._near:
            places.save(connection, tree, file)
        file_id = None
        for file in _present(self._files):
            update = history_files.update().where(history_files.c.id == file.row.id)
            if connection.execute(update, change).rowcount and not file.is_lost:
                file_id = file.row.id
        if file_id is None:
            file_id = self._new_file_id
            place = places.columns(tree, self._path, steps_to(tree, self._path))
            connection.execute(history_files.insert(), {"id": file_id, "is_lost": False} | place | change)
        self._file_id = file_id
        return file_id

    def _base(self, connection: Connection, snapshot: Snapshot) -> tuple[int, Version | None]:
        """The new version's number, and the version to compress it against.

        Number 12 (binary 1100) is based on 8 (1000), and 8 on 0. So a thousand versions make chains of ten at most.
        """
        # How well one text compresses against another tells what the other holds, and the quota would show that.
        query = versions.of_files(self._settings, [file for file in self._files if not file.is_lost])
        query = query.where(history.c.readers_id == versions.readers_id(self._readers))
        previous = connection.execute(query.limit(1)).first()
        if previous is None:
            return 0, None
        number = previous.number + 1
        same = query.where(history.c.version == snapshot.version).order_by(None).order_by(history.c.id)
        equal = connection.execute(same.limit(1)).first()
        chain = contents.chain(connection, equal or previous)[-_LONGEST_CHAIN:]
        bases = [row for row in chain if row.time >= versions.oldest_kept(self._settings)]
        for base in bases:
            if equal or base.number <= number & (number - 1) or base is bases[-1]:
                return number, base
        return number, None

    def _check_room(self, connection: Connection, size: int) -> None:
        used: dict[str, int] = {row.user_name: row.charged_bytes for row in connection.execute(select(history_usage))}
        for whose, setting, taken in (
            ("Your share of the history", "max_bytes_per_user", used.get(self._call.record.user, 0)),
            ("The history", "max_bytes", sum(used.values())),
        ):
            quota = getattr(self._settings, setting)
            reserve = max(quota, _LEAST_RESERVE_BYTES) if self._is_restore else 0
            if taken + size > quota + reserve:
                raise Refusal(
                    f"{whose} ({show_size(quota)}) has no room for what this would replace, so nothing was changed. "
                    f"Room returns as versions pass {self._settings.retention_days:g} days, or the server's operator "
                    f"can raise history.{setting}.",
                    f"history.{setting}",
                )


class Moving:
    """A move, which takes along the history of what it moves."""

    def __init__(self, call: FileCall, source: str, destination: str, *, is_folder: bool) -> None:
        self._call, self._store, self._tree = call, call.workspace.store, call.tree
        self._source, self._destination = source, destination
        self._near = [
            file for path in (source, destination) for file in places.near(self._store, call.tree, path, _MOST_SEARCHED)
        ]
        at_source = [file for file in self._near if file.path == source]
        self._moved = _present(at_source)
        self._staying = [file for file in at_source if file not in self._moved]
        if is_folder:
            self._moved += places.under(self._store, call.tree, source)

    @contextmanager
    def begin(self, _destroys: Snapshot | None, _makes: str) -> Iterator[Connection]:
        with self._store.write() as connection:
            self._save(connection, self._near)
            yield connection

    def finish(self, deeds: Sequence[Deed]) -> None:
        above = steps_to(self._tree, self._destination)
        depth = self._tree.split(self._source)[1].count("/") + 2
        moved = [
            file._replace(path=self._destination + file.path[len(self._source) :], steps=above + file.steps[depth:])
            for file in self._moved
        ]
        staying = [file._replace(steps=places.refreshed(self._tree, file.path, file.steps)) for file in self._staying]
        ids = [file.row.id for file in moved if file.path == self._destination and not file.is_lost]
        with self._store.write(durable=False) as connection:
            self._save(connection, moved + staying)
            if not ids:
                row = _new_file(self._call, deeds[0], author="")
                connection.execute(history_files.insert(), row)
                ids = [row["id"]]
            journal.add(connection, self._call, deeds, ids[-1:])

    def undo(self) -> None:
        """`begin` has only noted where files are, which still holds."""

    def _save(self, connection: Connection, files: list[File]) -> None:
        self._store.lock(connection, "history")
        for file in files:
            places.save(connection, self._tree, file)


def _present(files: list[File]) -> list[File]:
    """Of the files at one path, not those that were deleted before another was moved there. Their versions stay put."""
    return [file for file in files if file.row.version] or list(files)


def _new_id() -> str:
    return os.urandom(16).hex()


def _new_file(call: FileCall, deed: Deed, *, author: str) -> dict[str, Any]:
    place = places.columns(call.tree, deed.path, steps_to(call.tree, deed.path))
    return {"id": _new_id(), "is_lost": False, "version": deed.after, "author": author, "time": time.time(), **place}
