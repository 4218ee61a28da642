"""Removes what has expired. Nothing depends on it: every expiry is also checked on use."""

import time

from sqlalchemy import func, select

from foldergate.store.database import Store
from foldergate.store.tables.identity import access_tokens, grants, tickets
from foldergate.store.tables.oauth import clients, codes, refresh_tokens

_DAY = 86_400


def forget_expired(store: Store) -> None:
    now = time.time()
    idle = clients.c.used_at.is_(None) & (clients.c.described_at < now - _DAY)
    idle |= (clients.c.used_at < now - 90 * _DAY) & clients.c.id.not_in(select(grants.c.client_id))
    with store.write(durable=False) as connection:
        store.lock(connection, "forgetting")
        connection.execute(tickets.delete().where(tickets.c.expires_at < now))
        # Kept a little longer, so that the audit trail can say whose expired token was tried.
        for table in (access_tokens, refresh_tokens, codes):
            connection.execute(table.delete().where(table.c.expires_at < now - _DAY))
        ended_at = func.coalesce(grants.c.revoked_at, grants.c.expires_at)
        connection.execute(grants.delete().where(ended_at < now - 30 * _DAY))
        connection.execute(clients.delete().where(clients.c.kind.in_(["dynamic", "document"]), idle))
