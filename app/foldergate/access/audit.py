"""The audit trail: appending to it, verifying it and pruning it."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, select, text
from sqlalchemy.exc import NoResultFound

from foldergate.access import path_index
from foldergate.store.database import Store
from foldergate.store.prepared import Prepared
from foldergate.store.tables.audit import audit, audit_ends

_PAGE = 5000
_PRUNED_AT_ONCE = 1000  # calls wait meanwhile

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
    """The last two values are from columns that came later. Earlier rows were signed without, and have them empty."""
    if values[-1] == "":
        values = values[:-2] if values[-2] == "" else values[:-1]
    return store.chain.mac(link, values)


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
            last_id, pruned = first_id, []
            with connection.execute(select(audit).order_by(audit.c.id).limit(_PRUNED_AT_ONCE)) as rows:
                for row in rows:
                    if row.time >= before:
                        break
                    link = _follow(store, row, last_id, link)
                    last_id = row.id
                    pruned.append(row)
            if last_id == first_id:
                return removed
            path_index.forget(store, connection, pruned)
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
