"""The audit trail: appending to it, reading it, verifying it and pruning it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, select, text
from sqlalchemy.exc import NoResultFound

from foldergate.access.patterns import PathPatterns, folded
from foldergate.access.record import printable
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import Store
from foldergate.store.prepared import Prepared
from foldergate.store.tables.audit import audit, audit_ends

REFUSED = (Outcome.DENIED, Outcome.LIMITED, Outcome.UNAUTHORIZED)
_PAGE = 5000
_SHOWN = {str(column.name).removesuffix("_name"): column.name for column in audit.c if column.name != "mac"}

_END = audit_ends.c.name == "end"
_START = audit_ends.c.name == "start"
_LOCK_END = Prepared(select(audit_ends.c.row_id, audit_ends.c.link).where(_END).with_for_update())
_MOVE_END = Prepared(audit_ends.update().where(_END).values(row_id=bindparam("new_id"), link=bindparam("new_link")))
_INSERT = Prepared(audit.insert())
_INSERT_JSON = Prepared(text("INSERT INTO audit SELECT * FROM json_populate_recordset(NULL::audit, :rows)"))


class Broken(Exception):
    """The trail is not as it was written."""


def append(store: Store, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add rows made by `CallRecord.row`, inside the caller's transaction."""
    if (end := _LOCK_END.run(connection)) is None:
        raise NoResultFound("the record of where the audit trail ends was removed")
    row_id, link = end
    chained = []
    for row in rows:
        row_id += 1
        mac = _mac(store, link, (row_id, *row.values()))
        link = store.chain.link_after(mac)
        chained.append({"id": row_id, **row, "mac": mac})
    if store.is_sqlite:
        _INSERT.run_for_each(connection, chained)
    else:
        # One statement. The driver would send several as a pipeline, during which PostgreSQL does not count the
        # session as idle, so a replica that froze there would keep the lock for good.
        _INSERT_JSON.run(connection, rows=orjson.dumps(chained, default=lambda mac: f"\\x{mac.hex()}").decode())
    _MOVE_END.run(connection, new_id=row_id, new_link=link)


def _mac(store: Store, link: bytes, values: Sequence[object]) -> bytes:
    """The last value is the details. Empty ones are left out, as rows from before that column were signed without."""
    return store.chain.mac(link, values[:-1] if values[-1] == "" else values)


def explanation(row: Mapping[str, Any]) -> str:
    """The reason and the details of a row from `find`, on one line."""
    details = [f"{name}={value}" for name, value in row["details"].items() if value != row["reason"]]
    return ", ".join(filter(None, [row["reason"], *details]))


@dataclass(frozen=True)
class Filter:
    user: str | None = None
    path: str | None = None  # a pattern as in a rule, or a base name at any depth
    since: float | None = None
    refused: bool = False
    before_id: int | None = None
    after_id: int | None = None


def find(store: Store, wanted: Filter, *, newest_first: bool = False) -> Iterator[dict[str, Any]]:
    """The matching rows. No transaction stays open while the caller works on one."""
    query = select(audit).order_by(audit.c.id.desc() if newest_first else audit.c.id).limit(_PAGE)
    if wanted.user is not None:
        query = query.where(audit.c.user_name == printable(wanted.user))
    if wanted.since is not None:
        query = query.where(audit.c.time >= wanted.since)
    if wanted.refused:
        query = query.where(audit.c.outcome.in_(REFUSED))
    if wanted.before_id is not None:
        query = query.where(audit.c.id < wanted.before_id)
    if wanted.after_id is not None:
        query = query.where(audit.c.id > wanted.after_id)
    pattern = wanted.path if not wanted.path or "/" in wanted.path else f"**/{wanted.path}"
    try:
        patterns = PathPatterns([(printable(pattern), "match")], folded) if pattern else None
    except ValueError as error:
        raise Refusal(str(error)) from None

    page = query
    while True:
        with store.read() as connection:
            rows = connection.execute(page).mappings().all()
        for row in rows:
            paths = row["paths"].split("\n") if row["paths"] else []
            if patterns is None or any(map(patterns.covering, paths)):
                details = orjson.loads(row["details"] or "{}")
                yield {name: row[column] for name, column in _SHOWN.items()} | {"paths": paths, "details": details}
        if len(rows) < _PAGE:
            return
        page = query.where(audit.c.id < rows[-1]["id"] if newest_first else audit.c.id > rows[-1]["id"])


def verify(store: Store) -> tuple[int, int, str]:
    """Check every row. Returns how many there are, and the number and digest of the newest."""
    with store.read() as connection:
        # One snapshot, so that calls and pruning can go on meanwhile.
        connection.exec_driver_sql("BEGIN" if store.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        first_id, link = _start(store, connection)
        last_id, mac = first_id, b""
        with connection.execute(select(audit).order_by(audit.c.id).execution_options(yield_per=_PAGE)) as rows:
            for row in rows:
                link = _follow(store, row, last_id, link)
                last_id, mac = row.id, row.mac
        end = connection.execute(select(audit_ends.c.row_id, audit_ends.c.link).where(_END)).first()
    if end is None or tuple(end) != (last_id, link):
        raise Broken(f"rows after row {last_id} were removed")
    return last_id - first_id, last_id, mac.hex()


def prune(store: Store, before: float) -> int:
    """Remove the oldest rows up to the time `before`. They are verified first, or pruning would hide tampering."""
    removed = 0
    while True:
        with store.write(durable=False) as connection:
            store.lock(connection, "audit pruning")
            first_id, link = _start(store, connection)
            last_id = first_id
            with connection.execute(select(audit).order_by(audit.c.id).limit(_PAGE)) as rows:
                for row in rows:
                    if row.time >= before:
                        break
                    link = _follow(store, row, last_id, link)
                    last_id = row.id
            if last_id == first_id:
                return removed
            connection.execute(audit.delete().where(audit.c.id <= last_id))
            start = {"row_id": last_id, "link": link, "seal": store.chain.seal(last_id, link)}
            connection.execute(audit_ends.update().where(_START).values(start))
        removed += last_id - first_id


def _start(store: Store, connection: Connection) -> tuple[int, bytes]:
    try:
        start = connection.execute(select(audit_ends).where(_START)).one()
    except NoResultFound:
        raise Broken("the record of where the trail starts was removed") from None
    if start.seal != store.chain.seal(start.row_id, start.link):
        raise Broken("the start of the trail was moved, or it was written with another key")
    return start.row_id, start.link


def _follow(store: Store, row: Row[Any], previous_id: int, link: bytes) -> bytes:
    """The link after `row`, if it is the unchanged row that comes next."""
    if row.id != previous_id + 1:
        raise Broken(f"row {previous_id + 1} was removed" if row.id > previous_id else f"row {row.id} was added")
    if _mac(store, link, tuple(row)[:-1]) != row.mac:
        raise Broken(f"row {row.id} was changed, or rows just before it were removed")
    return store.chain.link_after(row.mac)
