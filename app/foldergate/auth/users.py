"""The people that the store knows."""

import time
from typing import Any

from sqlalchemy import Connection, Row, select

from foldergate.access.caller import LOCAL_NAME, Caller
from foldergate.config.auth import AuthSettings
from foldergate.errors import SetupError
from foldergate.store.database import Store
from foldergate.store.tables.identity import users

# The columns that `lapse` and `groups_of` read.
STANDING = tuple(users.c["name", "disabled", "groups", "identity", "signed_in_at", "email_domain"])


def find_user(store: Store, name: str) -> Row[Any] | None:
    with store.read() as connection:
        return connection.execute(select(users).where(users.c.name == name)).first()


def ensure_user(store: Store, connection: Connection, name: str) -> None:
    """Make the local user `name`, without a password, if there is no such user."""
    if connection.scalar(select(users.c.name).where(users.c.name == name)) is None:
        if not LOCAL_NAME.fullmatch(name):
            raise SetupError(f"{name!r} cannot be a user's name; use letters, digits and . @ + - _")
        add_user(store, connection, name)


def add_user(store: Store, connection: Connection, name: str, identity: str | None = None) -> None:
    """Does nothing if the name or the identity is taken."""
    groups: list[str] | None = None if identity else []
    values = {"name": name, "identity": identity, "groups": groups, "created_at": time.time()}
    connection.execute(store.insert(users).values(values).on_conflict_do_nothing())


def identity_of(provider: str, issuer: str, subject: str) -> str:
    return f"{provider} {issuer} {subject}"


def is_local(name: str) -> bool:
    """Whether `name` is neither a provider's person nor a service."""
    return ":" not in name


def lapse(user: Row[Any], auth: AuthSettings) -> str | None:
    """Why none of the user's sessions and tokens counts just now; None if they do."""
    if user.disabled:
        return "disabled user"
    if user.identity is not None:
        provider_name, _, name = user.name.partition(":")
        provider = auth.providers.get(provider_name)
        if provider is None or not user.identity.startswith(identity_of(provider_name, provider.issuer, "")):
            return "the user's identity provider is no longer configured"
        if (user.signed_in_at or 0) + provider.reauthenticate_after <= time.time():
            return "a fresh sign-in at the identity provider is due"
        if not provider.admits(name, user.email_domain, groups_of(user)):
            return "no longer among the allowed users, domains or groups"
    return None


def groups_of(user: Row[Any]) -> frozenset[str] | None:
    return None if user.groups is None else frozenset(user.groups)


def caller_named(store: Store, name: str, client: str = "") -> Caller:
    """The user as the policy sees them, with every scope; for `explain` and `stdio`, where there is no token."""
    user = find_user(store, name)
    if user is not None and user.disabled:
        raise SetupError(f"The user {name} is disabled, so everything is denied.")
    if name.startswith("client:"):
        return Caller(name, name.removeprefix("client:"))
    if user is None:
        return Caller(name, client, groups=frozenset() if is_local(name) else None)
    return Caller(name, client, groups=groups_of(user))
