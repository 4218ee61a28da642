"""The authorization server's endpoints, apart from HTTP. All of it blocks, so call it from a thread."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from authlib.oauth2 import OAuth2Error, rfc6749, rfc7009, rfc9207
from sqlalchemy import Row, select

from foldergate.access.caller import SCOPES
from foldergate.auth import redirects
from foldergate.auth.clients import Client, find_client
from foldergate.auth.events import audited
from foldergate.auth.oauth.grant_types import CodeGrant, RefreshGrant, ServiceGrant, StrictPkce
from foldergate.auth.oauth.protocol import OAuthClient, OAuthRequest
from foldergate.auth.registration import AUTH_METHODS
from foldergate.auth.tokens import REFRESH_PREFIX, hashed, revoke_grants
from foldergate.config.settings import Settings
from foldergate.errors import Refusal
from foldergate.store.tables.identity import access_tokens, grants
from foldergate.store.tables.oauth import refresh_tokens


def server_metadata(settings: Settings) -> dict[str, Any]:
    """RFC 8414."""
    base, auth = settings.base_url, settings.auth
    return {
        "issuer": base,
        "authorization_endpoint": f"{base}/authorize",
        "token_endpoint": f"{base}/token",
        "revocation_endpoint": f"{base}/revoke",
        **({"registration_endpoint": f"{base}/register"} if auth.dynamic_registration else {}),
        # Some clients keep a refresh token only where offline_access is on offer.
        "scopes_supported": [*SCOPES, "offline_access"],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": auth.client_documents,
    }


class Answer(NamedTuple):
    status: int
    body: dict[str, Any]
    headers: dict[str, str]


class BadAuthorization(Refusal):
    """`location` takes the error back to the client, where its redirect URI has been checked."""

    def __init__(self, message: str, code: str, location: str | None, is_trusted: bool) -> None:
        super().__init__(message, code)
        self.location = location
        # Anyone can register any site, so going there unasked would make this server an open redirector.
        self.is_trusted = is_trusted


@dataclass
class Consent:
    """A valid authorization request, waiting for the person's decision."""

    client: Client
    redirect_uri: str
    scopes: list[str]
    grant: CodeGrant


class OAuthServer(rfc6749.AuthorizationServer[OAuthClient, str, Answer]):
    """Serves one request."""

    def __init__(self, request: OAuthRequest) -> None:
        super().__init__()
        self._request = request
        self.register_grant(CodeGrant, [StrictPkce()])
        self.register_grant(RefreshGrant)
        self.register_grant(ServiceGrant)
        self.register_endpoint(_Revocation)
        self.register_extension(_Issuer(request.settings.base_url))

    def review(self, user: str | None) -> Consent | None:
        """Check an authorization request. None means that somebody must sign in first."""
        try:
            grant = cast(CodeGrant, self.get_consent_grant(self._request, end_user=user))
        except OAuth2Error as error:
            raise self._explain(error) from None
        if user is None:
            return None
        return Consent(grant.client.known, grant.redirect_uri or "", (self._request.scope or "").split(), grant)

    def decide(self, consent: Consent, scopes: Iterable[str]) -> str:
        """Where the browser goes once the person has agreed to `scopes`; with none, they have declined."""
        consent.grant.consented = tuple(scopes)
        user = self._request.user if consent.grant.consented else None
        answer = self.create_authorization_response(self._request, user, consent.grant)
        if "Location" not in answer.headers:
            raise BadAuthorization(answer.body["error_description"], answer.body["error"], None, False)
        return answer.headers["Location"]

    def token(self) -> Answer:
        try:
            if any(len(values) > 1 for name, values in self._request.payload.datalist.items() if name != "resource"):
                raise rfc6749.InvalidRequestError("A parameter is repeated.")
            self._request.check_resource()
        except OAuth2Error as error:
            return self.handle_error_response(self._request, error)
        return self.create_token_response(self._request)

    def revoke(self) -> Answer:
        return self.create_endpoint_response(_Revocation.ENDPOINT_NAME, self._request)

    def query_client(self, client_id: str) -> OAuthClient | None:
        auth = self._request.settings.auth
        known = find_client(self._request.store, client_id)
        if known is None or (known.kind == "document" and not auth.client_documents):
            return None
        self._request.record.client = known.id
        return OAuthClient(known, auth)

    def create_oauth2_request(self, request: Any) -> OAuthRequest:
        return self._request

    def handle_response(self, status: int | None, body: Any, headers: list[tuple[str, str]]) -> Answer:
        return Answer(status or 200, body or {}, dict(headers))

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """authlib requires this; nothing here listens."""

    def _explain(self, error: OAuth2Error) -> BadAuthorization:
        code, message = error.error or "invalid_request", error.description or "The request is not valid."
        if error.redirect_uri:
            known = self._request.client.known
            is_trusted = known.is_operators or known.used_at is not None or redirects.is_on_device(error.redirect_uri)
            location = self.handle_error_response(self._request, error).headers["Location"]
            return BadAuthorization(message, code, location, is_trusted)
        if code == "invalid_client":
            message += " Remove the connector from your assistant and add it again, so that it registers anew."
        return BadAuthorization(message, code, None, False)


class _Issuer(rfc9207.IssuerParameter):
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer

    def get_issuer(self) -> str:
        return self._issuer


@dataclass
class _Revocable(rfc6749.TokenMixin):
    grant: Row[Any]
    hash: str
    is_refresh_token: bool

    def check_client(self, client: OAuthClient) -> bool:
        return bool(self.grant.client_id == client.known.id)


class _Revocation(rfc7009.RevocationEndpoint[OAuthClient, str, _Revocable]):
    def search_token(self, request: Any) -> _Revocable | None:
        token = request.form["token"]
        table = refresh_tokens if token.startswith(REFRESH_PREFIX) else access_tokens
        with request.store.read() as connection:
            grant = connection.execute(select(grants).join(table).where(table.c.hash == hashed(token))).first()
        return None if grant is None else _Revocable(grant, hashed(token), table is refresh_tokens)

    def revoke_token(self, token: _Revocable, request: Any) -> None:
        request.record.user = token.grant.user_name
        request.record.details = {
            "grant": token.grant.id,
            "revoked": "grant" if token.is_refresh_token else "access token",
        }
        if token.grant.revoked_at is not None:
            return
        with audited(request.store, request.record) as connection:
            if token.is_refresh_token:
                revoke_grants(connection, grants.c.id == token.grant.id)
            else:
                connection.execute(access_tokens.delete().where(access_tokens.c.hash == token.hash))
