"""Removing versions. Those that were compressed against one that goes are first stored anew."""

import time
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from foldergate.config.history import HistorySettings
from foldergate.errors import Refusal
from foldergate.store.database import Store
from foldergate.store.tables.history import history, history_changes, history_files, history_pieces, history_readers
from foldergate.workspace.changes.history import contents, versions
from foldergate.workspace.changes.history.contents import Packed, Version

_UNCLAIMED_SECONDS = 3600
_REMOVED_AT_ONCE = 200
# The time that a purge gives a version, which has then expired. So pruning completes a purge that was interrupted.
_PURGED = 0

_other = history.alias()


def prune(store: Store, settings: HistorySettings) -> int:
    """Remove the versions that have expired, and say how many. Any number of workers may at once."""
    oldest = versions.oldest_kept(settings)
    needs_new_base = exists().where(_other.c.id == history.c.base_id, _other.c.time < oldest)
    with store.read() as connection:
        dependents = connection.execute(versions.kept(settings).where(needs_new_base)).all()
    successors: dict[int, Version] = {}
    for version in reversed(dependents):
        with suppress(Refusal):  # it is damaged, or another worker was quicker; a base stays while it is needed
            _store_anew(store, settings, version, successors)
    removed = remove(store, history.c.time < oldest)

    with contents.erasing(store) as connection:
        store.lock(connection, "history")
        changes = history_changes.c
        connection.execute(history_changes.delete().where(changes.time < oldest))
        has_changes = exists().where(changes.file_id == history_files.c.id)
        has_versions = exists().where(history.c.file_id == history_files.c.id)
        connection.execute(history_files.delete().where(history_files.c.time < oldest, ~has_versions, ~has_changes))
        uses = history.c.readers_id, changes.readers_id, changes.source_readers_id
        is_unused = [~exists().where(column == history_readers.c.id) for column in uses]
        connection.execute(history_readers.delete().where(*is_unused))
    # What changes that crashed have left.
    unclaimed = select(history_pieces.c.content_id).where(
        history_pieces.c.time < time.time() - _UNCLAIMED_SECONDS,
        ~exists().where(history.c.content_id == history_pieces.c.content_id),
    )
    with store.read() as connection:
        content_ids = connection.scalars(unclaimed.distinct()).all()
    _discard(store, content_ids)
    return removed


def mark_purged(connection: Connection, purged: Iterable[Version]) -> None:
    """Put versions out of everybody's reach. `complete_purge` then removes them."""
    update = history.update().where(history.c.id == bindparam("purged_id")).values(time=_PURGED)
    connection.execute(update, [{"purged_id": version.id} for version in purged])


def complete_purge(store: Store, settings: HistorySettings) -> bool:
    """Whether all that was marked has left the database."""
    prune(store, settings)
    with store.read() as connection:
        is_done = not connection.scalar(select(exists().where(history.c.time == _PURGED)))
    if store.is_sqlite:
        # SQLite's log holds earlier states of the database until it is emptied.
        with store.read() as connection:
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        return is_done and not is_busy
    return is_done


def remove(store: Store, condition: ColumnElement[bool]) -> int:
    """Remove the versions that meet `condition`, except those that one that stays is based on."""
    query = select(history).where(condition, ~exists().where(_other.c.base_id == history.c.id)).limit(_REMOVED_AT_ONCE)
    removed = 0
    while True:
        with contents.erasing(store) as connection:
            store.lock(connection, "history")
            rows = connection.execute(query).all()
            connection.execute(history.delete().where(history.c.id.in_([row.id for row in rows])))
            for user in {row.user_name for row in rows}:
                versions.charge(store, connection, user, -sum(r.charged_bytes for r in rows if r.user_name == user))
        if not rows:
            return removed
        _discard(store, [row.content_id for row in rows])
        removed += len(rows)


def is_kept(connection: Connection, settings: HistorySettings, version: Version) -> bool:
    query = versions.kept(settings).where(history.c.id == version.id, history.c.version == version.version)
    return connection.execute(query).first() is not None


def _store_anew(store: Store, settings: HistorySettings, version: Version, successors: dict[int, Version]) -> None:
    """Base `version` on one that stays. `successors` has, for each whole version that goes, the one in its place."""
    with store.read() as connection:
        chain = contents.chain(connection, version)
    if not chain:
        return
    staying = [row for row in chain[1:] if row.time >= versions.oldest_kept(settings)]
    base = staying[0] if staying else successors.get(chain[-1].id)
    packed = Packed(store, contents.load(store, version), base)
    with packed.storing(durable=False) as connection:
        old_size = contents.stored_size(connection, version)
        values = {
            "content_id": packed.id,
            "base_id": packed.base and packed.base.id,
            "charged_bytes": history.c.charged_bytes + packed.size - old_size,
        }
        update = history.update().where(history.c.content_id == version.content_id).values(values)
        if (base and not is_kept(connection, settings, base)) or not connection.execute(update).rowcount:
            raise Refusal("The history changed meanwhile.")
        versions.charge(store, connection, version.user_name, packed.size - old_size)
    contents.discard(store, version.content_id)
    if base is None:
        successors[chain[-1].id] = version


def _discard(store: Store, content_ids: Iterable[str]) -> None:
    for content_id in content_ids:
        contents.discard(store, content_id)
        time.sleep(0.001)  # SQLite's waiters poll, so they need a gap to get in
