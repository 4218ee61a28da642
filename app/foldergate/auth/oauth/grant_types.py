"""The three ways to get a token. Each spends what it was given and issues the new tokens in one transaction."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from authlib.oauth2 import rfc6749, rfc7636
from authlib.oauth2.rfc6749 import InvalidClientError, InvalidGrantError, JsonResponse
from sqlalchemy import Connection, Row, Table, Update, func, select

from foldergate.access.record import CallRecord
from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth.clients import scopes_within
from foldergate.auth.events import audited
from foldergate.auth.oauth.protocol import OAuthClient, OAuthRequest
from foldergate.auth.registration import AUTH_METHODS, SECRET_METHODS
from foldergate.auth.throttle import Throttle
from foldergate.auth.tokens import REFRESH_PREFIX, create_grant, hashed, is_live, issue_token, new_secret, revoke_grants
from foldergate.auth.users import STANDING, find_user, lapse
from foldergate.store.tables.identity import grants, users
from foldergate.store.tables.oauth import clients, codes, refresh_tokens

_CODE_SECONDS = 120
# By user, never by address: a hosted assistant refreshes for all its users from a few addresses.
_ISSUES = Throttle("tokens issued in a minute", Budget(300))


@dataclass
class _Code(rfc6749.AuthorizationCodeMixin):
    row: Row[Any]
    code_challenge: str
    code_challenge_method: str = "S256"

    def get_redirect_uri(self) -> str | None:
        uri: str | None = self.row.redirect_uri
        return uri


class StrictPkce(rfc7636.CodeChallenge):
    """S256 only, and from every client. A request that names no method means "plain", so it is refused too."""

    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def is_code_challenge_required(self, request: rfc6749.OAuth2Request[Any, Any]) -> bool:
        return True


class CodeGrant(rfc6749.AuthorizationCodeGrant[OAuthClient, str, _Code]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    request: OAuthRequest
    # What the person agreed to, which may be less than the client asked for.
    consented: tuple[str, ...] = ()

    def validate_requested_scope(self) -> None:
        self.request.check_resource()

    def generate_authorization_code(self) -> str:
        return new_secret()

    def save_authorization_code(self, code: str, _: object) -> None:
        request, now = self.request, time.time()
        client_id, expires_at = request.client.known.id, now + _CODE_SECONDS
        with audited(request.store, request.record) as connection:
            grant_id = create_grant(connection, request.user, client_id, self.consented, expires_at)
            proofs = {"redirect_uri": request.payload.redirect_uri, "code_challenge": request.form["code_challenge"]}
            connection.execute(
                codes.insert().values(hash=hashed(code), grant_id=grant_id, expires_at=expires_at, **proofs)
            )
            connection.execute(clients.update().where(clients.c.id == client_id).values(used_at=now))
            request.record.details.update(
                {"grant": grant_id, "scopes": " ".join(self.consented), "redirect_uri": self.redirect_uri or ""}
            )

    def query_authorization_code(self, code: str, client: OAuthClient) -> _Code:
        # A used code is found too. Its replay revokes the grant only once the verifier has been checked,
        # so that merely seeing a code in a log gives no way to sign somebody out.
        row = _find(self.request, codes, code, client, "code")
        return _Code(row, row.code_challenge)

    def create_token_response(self) -> JsonResponse:
        request, row = self.request, self.request.authorization_code.row
        unused = codes.update().where(codes.c.hash == row.hash, codes.c.used_at.is_(None))
        return _redeem(request, row, unused.values(used_at=time.time()), row.scope, "code")


class RefreshGrant(rfc6749.RefreshTokenGrant[OAuthClient, str, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    request: OAuthRequest

    def validate_token_request(self) -> None:
        # authlib's own check refuses scopes beyond the grant's, but clients repeat what they first asked for,
        # also where the person dropped write.
        request = self.request
        request.client = self._validate_request_client()
        if not (token := request.form.get("refresh_token")):
            raise rfc6749.InvalidRequestError("Missing 'refresh_token' in request.")
        request.refresh_token = _find(request, refresh_tokens, token, request.client, "refresh token")
        request.scope = " ".join(scopes_within(request.payload.scope, request.refresh_token.scope))

    def create_token_response(self) -> JsonResponse:
        request, row, now = self.request, self.request.refresh_token, time.time()
        # Sessions of one client share a token and refresh at the same moment, so it stays good for a short while.
        used_at = refresh_tokens.c.used_at
        in_time = used_at.is_(None) | (used_at > now - request.settings.auth.refresh_grace)
        use = refresh_tokens.update().where(refresh_tokens.c.hash == row.hash, in_time)
        use = use.values(used_at=func.coalesce(used_at, now))
        return _redeem(request, row, use, request.scope or "", "refresh token")


class ServiceGrant(rfc6749.ClientCredentialsGrant[OAuthClient, str]):
    TOKEN_ENDPOINT_AUTH_METHODS = list(SECRET_METHODS)  # noqa: RUF012
    request: OAuthRequest

    def create_token_response(self) -> JsonResponse:
        request, client = self.request, self.request.client.known
        request.record.user = name = f"client:{client.id}"
        user = find_user(request.store, name)
        if user is None or user.disabled:
            raise InvalidClientError("The client is disabled.")
        _ISSUES.take(UsageCounter(request.store), name)
        # One grant for all its tokens, so that it is one line in a list, with one Revoke.
        current = select(grants.c.id).where(grants.c.user_name == name, grants.c.client_id == client.id, is_live())
        with audited(request.store, request.record) as connection:
            grant_id = connection.scalar(current) or create_grant(connection, name, client.id, client.scope.split(), 0)
            return _issue(request, connection, grant_id, request.scope or "", None)


class _Reused(Exception):
    pass


def _find(request: OAuthRequest, table: Table, secret: str, client: OAuthClient, what: str) -> Row[Any]:
    """The code or refresh token with its grant and user, if it is this client's."""
    grant = grants.c.scope, grants.c.revoked_at, grants.c.created_at.label("granted_at")
    query = (
        select(table, *grant, *STANDING)
        .select_from(table.join(grants).join(users))
        .where(table.c.hash == hashed(secret), grants.c.client_id == client.known.id)
    )
    with request.store.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise InvalidGrantError(f"The {what} is unknown, or was issued to another client.")
    request.record.user = row.name
    if row.expires_at <= time.time() and row.used_at is None:
        raise InvalidGrantError(f"The {what} has expired. Sign in again.")
    return row


def _redeem(request: OAuthRequest, row: Row[Any], spend: Update, scope: str, what: str) -> JsonResponse:
    """Exchange the code or refresh token in `row` for new tokens. `spend` changes no row if it was used before."""
    ends_at = row.granted_at + request.settings.auth.grant_lifetime
    reason = lapse(row, request.settings.auth)
    if reason is None and row.revoked_at is not None:
        reason = "revoked"
    if reason is None and ends_at <= time.time():
        reason = "expired"
    if reason is not None:
        raise InvalidGrantError(f"The grant has ended ({reason}). Sign in again.")
    _ISSUES.take(UsageCounter(request.store), row.name)
    with suppress(_Reused), audited(request.store, request.record) as connection:
        if not connection.execute(spend).rowcount:
            raise _Reused
        return _issue(request, connection, row.grant_id, scope, ends_at)
    # Two parties hold the secret, and there is no telling which is the thief.
    record = CallRecord("oauth/revoke", row.name, request.client.known.id, request.record.address)
    record.reason, record.details = f"a {what} was used again", {"grant": row.grant_id, "revoked": "grant"}
    with audited(request.store, record) as connection:
        revoke_grants(connection, grants.c.id == row.grant_id)
    raise InvalidGrantError(f"The {what} was used before, so its grant is revoked. Sign in again.")


def _issue(
    request: OAuthRequest, connection: Connection, grant_id: str, scope: str, renewable_until: float | None
) -> JsonResponse:
    auth, now = request.settings.auth, time.time()
    # The client was authenticated before this transaction, so `client remove` may have come in between.
    this_client = clients.update().where(clients.c.id == request.client.known.id)
    if not connection.execute(this_client.values(used_at=now)).rowcount:
        raise InvalidClientError("The client does not exist on this server.")
    lifetime = min(auth.access_token_lifetime, renewable_until - now) if renewable_until else auth.access_token_lifetime
    ends_at = now + lifetime
    access_token = issue_token(connection, grant_id, ends_at, scope)
    answer = {"access_token": access_token, "token_type": "Bearer", "expires_in": max(1, int(lifetime)), "scope": scope}
    if renewable_until:
        answer["refresh_token"] = token = new_secret(REFRESH_PREFIX)
        expires_at = min(now + auth.refresh_token_lifetime, renewable_until)
        connection.execute(refresh_tokens.insert().values(hash=hashed(token), grant_id=grant_id, expires_at=expires_at))
        ends_at = max(ends_at, expires_at)
    connection.execute(grants.update().where(grants.c.id == grant_id).values(expires_at=ends_at, renewed_at=now))
    request.record.details = {"grant": grant_id, "grant_type": request.payload.grant_type or ""}
    return JsonResponse(answer)
