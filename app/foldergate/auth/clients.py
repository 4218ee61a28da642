"""The clients that the store knows, however they became known."""

import dataclasses
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection, select

from foldergate.access.caller import READ_SCOPE, SCOPES, WRITE_SCOPE
from foldergate.auth import redirects
from foldergate.auth.tokens import COMMAND_LINE, SECRET_PREFIX, hashed, new_secret, revoke_grants
from foldergate.auth.users import add_user
from foldergate.config.auth import AuthSettings
from foldergate.errors import SetupError
from foldergate.store.database import Store
from foldergate.store.tables.identity import grants
from foldergate.store.tables.oauth import clients

DYNAMIC_PREFIX = "dyn_"

# Added by the operator, to act by itself or for people; registered by itself; described by a document at its ID.
ClientOrigin = Literal["service", "preregistered", "dynamic", "document"]


@dataclass(frozen=True)
class Client:
    id: str
    kind: ClientOrigin
    name: str
    redirect_uris: Sequence[str] = ()
    scope: str = " ".join(SCOPES)
    secret_hash: str | None = None
    described_at: float = field(default_factory=time.time)
    used_at: float | None = None

    @property
    def is_operators(self) -> bool:
        return self.kind in ("service", "preregistered")


def scopes_within(asked: str | None, allowed: str) -> list[str]:
    """The allowed scopes that were asked for. Clients add others, such as offline_access, which mean nothing here."""
    wanted = set((asked or "").split()) & set(SCOPES) or set(SCOPES)
    if WRITE_SCOPE in wanted:
        wanted.add(READ_SCOPE)  # every change needs read
    return [scope for scope in allowed.split() if scope in wanted]


def find_client(store: Store, client_id: str) -> Client | None:
    if not client_id.isprintable():
        return None
    with store.read() as connection:
        row = connection.execute(select(clients).where(clients.c.id == client_id)).mappings().first()
    return None if row is None else Client(**row)


def list_clients(store: Store) -> list[Client]:
    with store.read() as connection:
        return [Client(**row) for row in connection.execute(select(clients).order_by(clients.c.id)).mappings()]


def save_client(store: Store, connection: Connection, client: Client) -> None:
    values = dataclasses.asdict(client)
    changes = {key: values[key] for key in ("name", "redirect_uris", "described_at")}
    connection.execute(store.insert(clients).values(values).on_conflict_do_update(index_elements=["id"], set_=changes))


def add_client(store: Store, connection: Connection, auth: AuthSettings, client: Client, public: bool) -> str | None:
    """Add one of the operator's clients, and return its secret."""
    reserved = client.id in (COMMAND_LINE, "stdio") or client.id.startswith(DYNAMIC_PREFIX)
    if reserved or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", client.id):
        raise SetupError(f"{client.id!r} cannot be a client's ID; choose another, of letters, digits and . - _")
    for uri in client.redirect_uris:
        if not redirects.is_acceptable(uri, auth):
            raise SetupError(redirects.explain_refusal(uri))
    store.lock(connection, "clients")
    if connection.scalar(select(clients.c.id).where(clients.c.id == client.id)):
        raise SetupError(f"There is a client {client.id} already. Remove it first to give it a new secret.")
    secret = None if public else new_secret(SECRET_PREFIX)
    save_client(store, connection, dataclasses.replace(client, secret_hash=secret and hashed(secret)))
    if client.kind == "service":
        add_user(store, connection, f"client:{client.id}")
    return secret


def remove_client(connection: Connection, client_id: str) -> None:
    if not connection.execute(clients.delete().where(clients.c.id == client_id)).rowcount:
        raise SetupError("No client has that ID. `foldergate client list` shows the IDs.")
    # A service may also hold tokens from `token create`.
    revoke_grants(connection, (grants.c.client_id == client_id) | (grants.c.user_name == f"client:{client_id}"))
