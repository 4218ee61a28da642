"""Secrets that a browser holds: sessions, single-use sign-in links, and sign-ins under way at a provider."""

import shlex
import time
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, select

from foldergate.auth.last_use import note_user
from foldergate.auth.tokens import hashed, new_secret
from foldergate.auth.users import lapse
from foldergate.config.auth import AuthSettings
from foldergate.config.program import program
from foldergate.config.settings import OWNER, Settings
from foldergate.store.database import Store
from foldergate.store.tables.identity import tickets, users

Purpose = Literal["session", "link", "provider"]

LINK_PATH = "/sign-in/link"
LINK_SECONDS = 15 * 60


def keep(
    connection: Connection, purpose: Purpose, secret: str, seconds: float, user: str | None = None, **data: str
) -> None:
    values = {"purpose": purpose, "user_name": user, "data": data, "expires_at": time.time() + seconds}
    connection.execute(tickets.insert().values(hash=hashed(secret), **values))


def spend(connection: Connection, purpose: Purpose, secret: str) -> Row[Any] | None:
    """The ticket, for the one caller who is first to spend it."""
    return connection.execute(tickets.delete().where(_is(purpose, secret)).returning(tickets)).first()


def holder(store: Store, auth: AuthSettings, purpose: Purpose, secret: str) -> Row[Any] | None:
    """The user whom the ticket is for, if both it and they are in good standing."""
    with store.read() as connection:
        user = connection.execute(select(users).join(tickets).where(_is(purpose, secret))).first()
    if user is None or lapse(user, auth):
        return None
    if purpose == "session":
        note_user(store, user)
    return user


def sign_out_everywhere(connection: Connection, user: str) -> None:
    connection.execute(tickets.delete().where(tickets.c.user_name == user))


def new_link(connection: Connection, settings: Settings, user: str, seconds: float = LINK_SECONDS) -> str:
    secret = new_secret()
    keep(connection, "link", secret, seconds, user)
    return f"{settings.base_url}{LINK_PATH}?token={secret}"


def link_command(settings: Settings) -> str:
    """The command that makes a sign-in link for this very server, from any folder."""
    words = ["--config", str(settings.config_file.absolute())] if settings.config_file else []
    words += ["--state-dir", str(settings.state_path), "--public-url", settings.base_url]
    return f"{program()} user link {'USER' if settings.config_file else OWNER} {shlex.join(words)}"


def _is(purpose: Purpose, secret: str) -> ColumnElement[bool]:
    return (tickets.c.hash == hashed(secret)) & (tickets.c.purpose == purpose) & (tickets.c.expires_at > time.time())
