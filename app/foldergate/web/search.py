"""A page of the audit trail, found within a time limit however long the trail is."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import select

from foldergate.access import path_index, trail
from foldergate.auth.tokens import COMMAND_LINE
from foldergate.store.database import Store
from foldergate.store.tables.oauth import clients


class TrailPage(NamedTuple):
    # Entries of the trail, each with `client_name` and with the `places` of the paths that were asked about.
    rows: list[dict[str, Any]]
    # Where to go on, if there may be older rows that match.
    before_id: int | None
    timed_out: bool = False
    # A story with a move missing could be wrong, so none of it is given until the index is whole.
    is_indexing: bool = False


def search_trail(
    store: Store, wanted: trail.Filter, most: int, seconds: float, keep: Callable[[trail.Entry], bool] = bool
) -> TrailPage:
    """Newest first."""
    deadline = time.monotonic() + seconds
    if wanted.file and not path_index.catch_up(store, seconds):
        return TrailPage([], None, is_indexing=True)
    rows: list[dict[str, Any]] = []
    reached = None
    for stretch in trail.stretches(store, wanted, newest_first=True):
        if reached and time.monotonic() > deadline:
            return TrailPage(_named(store, rows), reached, timed_out=True)
        rows += [entry | {"places": places} for entry, places in stretch.found if keep(entry)]
        if len(rows) > most:
            return TrailPage(_named(store, rows[:most]), rows[most - 1]["id"])
        reached = stretch.last_id
    return TrailPage(_named(store, rows), None)


def _named(store: Store, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    query = select(clients.c.id, clients.c.name).where(clients.c.id.in_({row["client"] for row in rows}))
    with store.read() as connection:
        names = {client.id: client.name for client in connection.execute(query)}
    names[COMMAND_LINE] = "Command-line token"
    return [row | {"client_name": names.get(row["client"], row["client"])} for row in rows]
