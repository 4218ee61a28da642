"""The people that the store knows."""

import math
import time
from typing import Any

from sqlalchemy import Connection, Row, select

from foldergate.access.caller import LOCAL_NAME, Caller
from foldergate.access.patterns import folded
from foldergate.access.people import Groups
from foldergate.config.auth import AuthSettings
from foldergate.errors import SetupError
from foldergate.store.database import Store
from foldergate.store.tables.identity import users

# The columns that `lapse` and `groups_of` read.
STANDING = tuple(users.c["name", "disabled", "groups", "identity", "signed_in_at", "email_domain"])
_SIGN_IN_DUE = "a fresh sign-in at the identity provider is due"


def find_user(store: Store, name: str) -> Row[Any] | None:
    with store.read() as connection:
        return connection.execute(select(users).where(users.c.name == name)).first()


def find_user_as_typed(store: Store, typed: str) -> Row[Any] | None:
    """The local user of that name, or else the only one whose name differs just in letter case."""
    with store.read() as connection:
        names = connection.scalars(select(users.c.name).where(users.c.identity.is_(None))).all()
    wanted = folded(typed)
    alike = [name for name in names if folded(name) == wanted]
    return find_user(store, alike[0] if len(alike) == 1 else typed)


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
        if sign_in_due_at(user, auth) <= time.time():
            return _SIGN_IN_DUE
        if not provider.admits(name, user.email_domain, groups_of(user)):
            return "no longer among the allowed users, domains or groups"
    return None


def groups_of(user: Row[Any]) -> frozenset[str] | None:
    return None if user.groups is None else frozenset(user.groups)


def obstacle(user: Row[Any], auth: AuthSettings) -> str | None:
    """Why no call of the user gets in, even with a token from their provider, which needs no sign-in here."""
    reason = lapse(user, auth)
    if reason == _SIGN_IN_DUE and auth.providers[user.name.partition(":")[0]].audience:
        return None
    return reason


def sign_in_due_at(user: Row[Any], auth: AuthSettings) -> float:
    """When the user's sessions and tokens stop, unless they sign in at their provider before then."""
    provider = auth.providers.get(user.name.partition(":")[0])
    if user.identity is None or provider is None:
        return math.inf
    return float((user.signed_in_at or 0) + provider.reauthenticate_after)


def groups_holding(groups: Groups, name: str, reported: frozenset[str] | None) -> list[str]:
    """The configuration's groups that list the user, or that their provider has reported."""
    return [group for group, members in groups.items() if name in members or group in (reported or ())]


def way_in(user: Row[Any]) -> str:
    if user.identity is not None:
        return "provider"
    if user.password_hash:
        return "password"
    return "link" if is_local(user.name) else "service"


def caller_named(store: Store, name: str, client: str = "") -> Caller:
    """For `explain` and `stdio`, where there is no token."""
    user = find_user(store, name)
    if user is not None and user.disabled:
        raise SetupError(f"The user {name} is disabled, so everything is denied.")
    return caller_of(name, user, client)


def caller_of(name: str, user: Row[Any] | None, client: str = "") -> Caller:
    """The user as the policy sees them, with every scope. `user` is None for a name that nobody has yet."""
    if name.startswith("client:"):
        return Caller(name, name.removeprefix("client:"))
    if user is None:
        return Caller(name, client, groups=frozenset() if is_local(name) else None)
    return Caller(name, client, groups=groups_of(user))
