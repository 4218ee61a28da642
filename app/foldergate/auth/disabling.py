"""Ending all of a user's access, and letting them back in."""

from sqlalchemy import Connection

from foldergate.auth.tickets import sign_out_everywhere
from foldergate.auth.tokens import revoke_grants
from foldergate.store.tables.identity import grants, users


def disable_user(connection: Connection, name: str) -> None:
    """Ends their sessions, links and grants. A provider's tokens are refused for as long as the user is disabled."""
    connection.execute(users.update().where(users.c.name == name).values(disabled=True))
    revoke_grants(connection, grants.c.user_name == name)
    sign_out_everywhere(connection, name)


def enable_user(connection: Connection, name: str) -> None:
    connection.execute(users.update().where(users.c.name == name).values(disabled=False))
