"""Which rows of the audit trail name a path. It is filled in batches after the calls, so that none waits for it."""

import functools
import hashlib
import time
from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from sqlalchemy import Connection, Row, func, select, text

from foldergate.access.kinds import accesses_of
from foldergate.access.patterns import folded
from foldergate.errors import Outcome
from foldergate.store.database import Store
from foldergate.store.tables.audit import audit, audit_paths, audit_paths_mark

_BATCH_ROWS = 5000
_BATCH_ENTRIES = 20_000  # calls wait while a batch is stored
_PAGE = 500
# A row's number, and then the arguments of `accesses_of`.
COLUMNS = select(*audit.c["id", "paths", "access", "operation", "outcome", "reason"])
# One statement each, for the reason that `audit.append` gives.
_SQLITE_PAIRS = "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(:pairs)"
_POSTGRESQL_PAIRS = "SELECT (value->>0)::bigint, (value->>1)::bigint FROM json_array_elements(CAST(:pairs AS json))"


def key_of(name: str) -> int:
    """For a folded path. Two paths may share a key, so whoever reads the rows checks them."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def move_key_of(name: str) -> int:
    """For the moves from or to a folded path."""
    return key_of(f"\n{name}")


def with_folders(path: str) -> Iterator[str]:
    """The path, and then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def catch_up(store: Store, seconds: float) -> bool:
    """Add the rows that the trail has now. False if some were still left after `seconds`."""
    deadline = time.monotonic() + seconds
    with store.read() as connection:
        newest = connection.scalar(select(func.max(audit.c.id))) or 0
    while _add_batch(store, newest) < newest:
        if time.monotonic() > deadline:
            return False
    return True


def row_ids(store: Store, key: int, first: int, last: int, *, newest_first: bool) -> Iterator[int]:
    """The rows from `first` to `last` that are filed under `key`."""
    row_id = audit_paths.c.row_id
    query = select(row_id).where(audit_paths.c.key == key).order_by(row_id.desc() if newest_first else row_id)
    while True:
        with store.read() as connection:
            found = connection.scalars(query.where(row_id.between(first, last)).limit(_PAGE)).all()
        yield from found
        if len(found) < _PAGE:
            return
        first, last = (first, found[-1] - 1) if newest_first else (found[-1] + 1, last)


def forget(store: Store, connection: Connection, rows: Iterable[Row[Any]]) -> None:
    """Remove what was filed for rows that this transaction prunes."""
    store.lock(connection, "audit paths")
    pairs = [
        (key, row.id) for row in rows for key in _keys(row.paths, row.access, row.operation, row.outcome, row.reason)
    ]
    _run(store, connection, "DELETE FROM audit_paths WHERE (key, row_id) IN ({pairs})", pairs)


def _add_batch(store: Store, newest: int) -> int:
    """The newest row that is now known to be filed. The work is done outside the transaction."""
    pairs: list[tuple[int, int]] = []
    keys = functools.cache(_keys)  # most calls repeat an earlier one's paths
    with store.read() as connection:
        mark: int = connection.execute(select(audit_paths_mark.c.row_id)).scalar_one()
        if mark >= newest:
            return mark
        first, last = None, newest
        query = COLUMNS.where(audit.c.id > mark).order_by(audit.c.id).limit(_BATCH_ROWS)
        with connection.execute(query) as rows:
            for last, *columns in rows:
                first = first or last
                pairs += [(key, last) for key in keys(*columns)]
                if len(pairs) >= _BATCH_ENTRIES:
                    break
    with store.write(durable=False) as connection:
        store.lock(connection, "audit paths")
        if first and connection.scalar(select(audit.c.id).where(audit.c.id == first)) is None:
            return mark  # they were pruned meanwhile
        move = audit_paths_mark.update().where(audit_paths_mark.c.row_id == mark).values(row_id=last)
        if not connection.execute(move).rowcount:
            return mark  # another worker has filed these
        _run(store, connection, "INSERT INTO audit_paths {pairs}", pairs)
    return last


def _keys(paths: str, access: str, operation: str, outcome: str, reason: str) -> set[int]:
    found = accesses_of(paths, access, operation, outcome, reason)
    names = set(map(folded, found.paths))
    # What has a dot in its name may be an archive or a mail, whose story includes that of its members.
    folders = {above for folder in {name.rpartition("/")[0] for name in names} for above in with_folders(folder)}
    keys = set(map(key_of, names | {folder for folder in folders if "." in folder.rpartition("/")[2]}))
    if outcome != Outcome.INTENT:
        keys.update(move_key_of(folded(end)) for move in found.moves for end in move)
    return keys


def _run(store: Store, connection: Connection, statement: str, pairs: list[tuple[int, int]]) -> None:
    if pairs:
        statement = statement.format(pairs=_SQLITE_PAIRS if store.is_sqlite else _POSTGRESQL_PAIRS)
        connection.execute(text(statement), {"pairs": orjson.dumps(pairs).decode()})
