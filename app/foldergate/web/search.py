"""A page of the audit trail, found within a time limit however long the trail is."""

import dataclasses
import itertools
import time
from typing import Any, NamedTuple

from sqlalchemy import func, select

from foldergate.access import audit
from foldergate.auth.tokens import COMMAND_LINE
from foldergate.store.database import Store
from foldergate.store.tables.audit import audit as trail
from foldergate.store.tables.oauth import clients

_FIRST_WINDOW = 200
_WIDEST_WINDOW = 20_000
# A row bears the time at which its call began, and no call may take longer than this.
_LONGEST_CALL_SECONDS = 3700


class Found(NamedTuple):
    rows: list[dict[str, Any]]
    # Where to go on, if there may be older rows that match.
    before_id: int | None
    timed_out: bool = False


def search_trail(store: Store, wanted: audit.Filter, most: int, seconds: float, without: str | None = None) -> Found:
    """Newest first. `without` names an operation to leave out."""
    deadline = time.monotonic() + seconds
    floor, top = _id_range(store, wanted)
    rows: list[dict[str, Any]] = []
    width = _FIRST_WINDOW
    while top - 1 > floor:
        bottom = max(floor, top - 1 - width)
        window = dataclasses.replace(wanted, before_id=top, after_id=bottom)
        found = (row for row in audit.find(store, window, newest_first=True) if row["operation"] != without)
        rows += itertools.islice(found, most + 1 - len(rows))
        if len(rows) > most:
            return Found(_named(store, rows[:most]), rows[most - 1]["id"])
        top, width = bottom + 1, min(4 * width, _WIDEST_WINDOW)
        if bottom > floor and time.monotonic() > deadline:
            return Found(_named(store, rows), top, timed_out=True)
    return Found(_named(store, rows), None)


def _named(store: Store, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    query = select(clients.c.id, clients.c.name).where(clients.c.id.in_({row["client"] for row in rows}))
    with store.read() as connection:
        names = {client.id: client.name for client in connection.execute(query)}
    names[COMMAND_LINE] = "Command-line token"
    return [row | {"client_name": names.get(row["client"], row["client"])} for row in rows]


def _id_range(store: Store, wanted: audit.Filter) -> tuple[int, int]:
    """Every row that matches has a number strictly between these two."""
    with store.read() as connection:
        floor = (connection.scalar(select(func.min(trail.c.id))) or 1) - 1
        top = (connection.scalar(select(func.max(trail.c.id))) or 0) + 1
        if wanted.since is not None:
            earlier = select(trail.c.id).where(trail.c.time < wanted.since - _LONGEST_CALL_SECONDS)
            floor = connection.scalar(earlier.order_by(trail.c.time.desc()).limit(1)) or floor
    return floor, min(top, wanted.before_id or top)
