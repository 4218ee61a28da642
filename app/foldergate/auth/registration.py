"""What a client says about itself, and dynamic registration (RFC 7591)."""

import secrets
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import select

from foldergate.access.caller import SCOPES
from foldergate.access.record import CallRecord, printable
from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth import redirects
from foldergate.auth.clients import DYNAMIC_PREFIX, Client, save_client
from foldergate.auth.events import audited
from foldergate.auth.throttle import Throttle, network_of
from foldergate.auth.tokens import SECRET_PREFIX, hashed, new_secret
from foldergate.config.auth import AuthSettings
from foldergate.errors import Refusal
from foldergate.store.database import Store
from foldergate.store.tables.oauth import clients

SECRET_METHODS = ("client_secret_basic", "client_secret_post")
AUTH_METHODS = ["none", *SECRET_METHODS]
_MOST_UNUSED = 5000
_LONGEST_NAME = 80


class ClientMetadata(BaseModel):
    """The fields that we use. Others are ignored, as are scopes and grant types that we lack: clients send many."""

    client_id: str | None = None
    client_name: str | None = None
    redirect_uris: list[str] = Field(min_length=1, max_length=20)
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None

    def auth_methods(self, default: str) -> list[str]:
        """The ways in which the client is willing to authenticate, its own choice first."""
        named = [self.token_endpoint_auth_method, *(self.token_endpoint_auth_methods_supported or [])]
        return [method for method in named if method] or [default]

    @property
    def name(self) -> str:
        return printable(" ".join((self.client_name or "").split()))[:_LONGEST_NAME] or "Unnamed client"


def parse_metadata(body: bytes) -> ClientMetadata:
    try:
        return ClientMetadata.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        field = problem["loc"][0] if problem["loc"] else "The client's metadata"
        code = "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata"
        raise Refusal(f"{field}: {problem['msg']}.", code) from None


def register(store: Store, counter: UsageCounter, auth: AuthSettings, body: bytes, address: str) -> dict[str, Any]:
    """The answer to a registration. The reason of a Refusal is its OAuth error code."""
    metadata = parse_metadata(body)
    for uri in metadata.redirect_uris:
        if not redirects.is_acceptable(uri, auth):
            raise Refusal(redirects.explain_refusal(uri), "invalid_redirect_uri")
    method = next((method for method in metadata.auth_methods("client_secret_basic") if method in AUTH_METHODS), None)
    if method is None:
        raise Refusal(f"token_endpoint_auth_method: use one of {', '.join(AUTH_METHODS)}.", "invalid_client_metadata")
    Throttle("registrations_per_minute", Budget(auth.registrations_per_minute)).take(counter, network_of(address))

    secret = new_secret(SECRET_PREFIX) if method in SECRET_METHODS else None
    client_id = DYNAMIC_PREFIX + secrets.token_hex(12)
    client = Client(client_id, "dynamic", metadata.name, metadata.redirect_uris, secret_hash=secret and hashed(secret))
    unused = select(clients.c.id).where(clients.c.kind == "dynamic", clients.c.used_at.is_(None))
    surplus = unused.order_by(clients.c.described_at.desc()).offset(_MOST_UNUSED)
    record = CallRecord("oauth/register", client=client_id, address=address, details={"client_name": client.name})
    with audited(store, record) as connection:
        save_client(store, connection, client)
        connection.execute(clients.delete().where(clients.c.id.in_(surplus)))
    return {
        "client_id": client_id,
        "client_id_issued_at": int(client.described_at),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "scope": " ".join((*SCOPES, "offline_access")),
        "token_endpoint_auth_method": method,
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
    }
