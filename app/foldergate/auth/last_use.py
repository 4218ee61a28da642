"""When users and grants were last active. It is noted at most once a minute, so that calls do not pay for it."""

import time
from contextlib import suppress
from typing import Any

from sqlalchemy import Row

from foldergate.store.database import Store, StoreError
from foldergate.store.tables.identity import grants, users

_PRECISION_SECONDS = 60


def note_user(store: Store, user: Row[Any]) -> None:
    if _is_old(user.active_at):
        _note(store, user.name)


def note_grant(store: Store, grant: Row[Any]) -> None:
    if _is_old(grant.used_at):
        _note(store, grant.user_name, grant.id)


def _is_old(noted: float | None) -> bool:
    return noted is None or noted < time.time() - _PRECISION_SECONDS


def _note(store: Store, user: str, grant_id: str | None = None) -> None:
    now = time.time()
    # No call is refused for want of this; the next one tries again.
    with suppress(StoreError), store.write(durable=False) as connection:
        connection.execute(users.update().where(users.c.name == user).values(active_at=now))
        if grant_id:
            connection.execute(grants.update().where(grants.c.id == grant_id).values(used_at=now))
