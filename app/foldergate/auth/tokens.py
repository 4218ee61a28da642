"""Our own access tokens: opaque, expiring, and stored only as hashes."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from foldergate.access.caller import Caller
from foldergate.auth.last_use import note_grant
from foldergate.auth.users import STANDING, groups_of, lapse, sign_in_due_at
from foldergate.config.auth import AuthSettings
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import Store
from foldergate.store.tables.identity import access_tokens, grants, users
from foldergate.store.tables.oauth import clients

# Lets secret scanners, and our verifier, tell these from other tokens.
PREFIX, REFRESH_PREFIX, SECRET_PREFIX = OWN_PREFIXES = ("fg_", "fgr_", "fgs_")
COMMAND_LINE = "cli"

# Built once, which takes longer than running it: an agent's calls are too far apart to share a look-up.
_BY_HASH = (
    select(grants, *STANDING)
    .add_columns(access_tokens.c.expires_at.label("token_expires_at"), access_tokens.c.scope.label("token_scope"))
    .select_from(access_tokens.join(grants).join(users))
    .where(access_tokens.c.hash == bindparam("hash"))
)


class InvalidToken(Refusal):
    outcome = Outcome.UNAUTHORIZED

    def __init__(self, reason: str, user: str = "") -> None:
        super().__init__("The token is not valid: it is unknown, expired or revoked.", reason)
        self.user = user


class ProviderUnavailable(Refusal):
    """An identity provider gave no usable answer, so there is no telling whether the caller is genuine."""


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def hashed(token: str) -> str:
    # A token holds 256 random bits, so there is nothing for a slow hash to protect.
    return hashlib.sha256(token.encode()).hexdigest()


def create_grant(
    connection: Connection,
    user: str,
    client_id: str,
    scopes: Iterable[str],
    expires_at: float,
    label: str | None = None,
) -> str:
    grant_id = secrets.token_hex(6)
    values = {"user_name": user, "client_id": client_id, "scope": " ".join(scopes), "expires_at": expires_at}
    connection.execute(grants.insert().values(id=grant_id, created_at=time.time(), label=label, **values))
    return grant_id


def issue_token(connection: Connection, grant_id: str, expires_at: float, scope: str | None = None) -> str:
    token = new_secret(PREFIX)
    values = {"grant_id": grant_id, "expires_at": expires_at, "scope": scope}
    connection.execute(access_tokens.insert().values(hash=hashed(token), **values))
    return token


def is_live() -> ColumnElement[bool]:
    return grants.c.revoked_at.is_(None) & (grants.c.expires_at > time.time())


def newest_grants(
    store: Store, *wanted: ColumnElement[bool], offset: int = 0, most: int | None = None
) -> Sequence[Row[Any]]:
    """Each with its user's standing, and with its client's name and redirect URIs where it has them."""
    query = select(grants, *STANDING, clients.c.name.label("client_name"), clients.c.redirect_uris)
    query = query.select_from(grants.join(users)).outerjoin(clients, clients.c.id == grants.c.client_id)
    query = query.where(*wanted).order_by(grants.c.created_at.desc(), grants.c.id).offset(offset).limit(most)
    with store.read() as connection:
        return connection.execute(query).all()


def grant_name(grant: Row[Any]) -> str:
    """What people call a row of `newest_grants`."""
    if grant.client_id == COMMAND_LINE:
        return str(grant.label or f"Token {grant.id}")
    return str(grant.client_name or grant.client_id)


def stops_at(grant: Row[Any], auth: AuthSettings) -> float:
    """When a row of `newest_grants` stops working, if it is not renewed and its user does not sign in again."""
    return min(float(grant.expires_at), sign_in_due_at(grant, auth))


def revoke_grants(connection: Connection, *wanted: ColumnElement[bool]) -> Sequence[Row[Any]]:
    """Stop every token of the matching grants, and return those grants."""
    revoked_at = func.coalesce(grants.c.revoked_at, time.time())
    return connection.execute(grants.update().where(*wanted).values(revoked_at=revoked_at).returning(grants)).all()


def look_up(store: Store, auth: AuthSettings, token: str) -> tuple[Caller, float]:
    """Whose token this is, and when it expires. Raises InvalidToken."""
    with store.read() as connection:
        row = connection.execute(_BY_HASH, {"hash": hashed(token)}).first()
    if row is None:
        raise InvalidToken("unknown token")
    expires_at = min(row.expires_at, row.token_expires_at)
    if reason := lapse(row, auth):
        raise InvalidToken(reason, row.name)
    if row.revoked_at is not None:
        raise InvalidToken("revoked token", row.name)
    if expires_at <= time.time():
        raise InvalidToken("expired token", row.name)
    note_grant(store, row)
    scopes = frozenset((row.token_scope or row.scope).split())
    return Caller(row.name, row.client_id, scopes, groups_of(row)), expires_at
