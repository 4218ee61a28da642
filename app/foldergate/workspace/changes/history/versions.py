"""Which versions a file has, who wrote them, and who may have them."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, select

from foldergate.access.caller import Caller
from foldergate.access.policy import Access
from foldergate.access.readers import Readers
from foldergate.config.history import HistorySettings
from foldergate.store.database import Store
from foldergate.store.tables.history import history, history_readers, history_usage
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.places import File

# Who runs `foldergate history`. No user can have this name.
OPERATOR = Caller("(operator)")


def is_operator(access: Access) -> bool:
    return access.caller.user == OPERATOR.user


def stored() -> Select[Any]:
    """A query for all versions, newest first."""
    return select(history).order_by(history.c.id.desc())


def oldest_kept(settings: HistorySettings) -> float:
    return time.time() - settings.retention_days * 86_400


def kept(settings: HistorySettings) -> Select[Any]:
    return stored().where(history.c.time >= oldest_kept(settings))


def of_files(settings: HistorySettings, files: Sequence[File]) -> Select[Any]:
    return kept(settings).where(history.c.file_id.in_([file.row.id for file in files]))


def open_to(
    connection: Connection, access: Access, files: Sequence[File], versions: Sequence[Version]
) -> list[Version]:
    """Those that the caller could have read when they were kept. The file's present path is checked elsewhere."""
    if is_operator(access):
        return list(versions)
    query = select(history_readers).where(history_readers.c.id.in_({version.readers_id for version in versions}))
    among = {row.id for row in connection.execute(query) if access.is_among(row.readers)}
    lost = {file.row.id for file in files if file.is_lost}

    def is_open(version: Version) -> bool:
        is_own = access.caller.user in (version.author, version.user_name)
        if not version.readers_id:
            return is_own
        return version.readers_id in among and (is_own or version.file_id not in lost)

    return list(filter(is_open, versions))


def author_of(present: str, files: Sequence[File], newest: Version | None) -> str:
    """Who wrote the version that is on the disk; "" for another program."""
    for file in sorted(files, key=lambda file: -file.row.time):
        if file.row.version == present:
            return str(file.row.author)
    # A crash can stop a change after it has kept the present version.
    return str(newest.author) if newest and newest.version == present else ""


def readers_id(readers: str) -> str:
    return hashlib.sha256(readers.encode(errors="surrogatepass")).hexdigest()[:32]


def readers_of(connection: Connection, version: Version) -> Readers | None:
    readers = connection.scalar(select(history_readers.c.readers).where(history_readers.c.id == version.readers_id))
    return Readers.from_json(readers) if readers else None


def add_readers(store: Store, connection: Connection, readers: str) -> str:
    """Store a description of readers, once for all versions that have it, and return its id."""
    row = {"id": readers_id(readers), "readers": readers}
    connection.execute(store.insert(history_readers).on_conflict_do_nothing(), row)
    return row["id"]


def charge(store: Store, connection: Connection, user: str, size: int) -> None:
    total = {"charged_bytes": history_usage.c.charged_bytes + size}
    insert = store.insert(history_usage).values(user_name=user, charged_bytes=size)
    connection.execute(insert.on_conflict_do_update(index_elements=["user_name"], set_=total))
