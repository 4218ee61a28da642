"""Turns away requests without a valid bearer token, with the challenge that starts a client's sign-in."""

from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.caller import SCOPES
from foldergate.access.control import AccessControl
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.auth.resource import own_origins
from foldergate.auth.throttle import network_of
from foldergate.auth.tokens import InvalidToken, ProviderUnavailable
from foldergate.auth.verifier import Verifier
from foldergate.config.settings import Settings
from foldergate.http.messages import client_address, header, refusal, too_many, unavailable
from foldergate.store.database import StoreError

_METADATA_PATH = "/.well-known/oauth-protected-resource"
_NO_TOKEN = "Sign in, or send a token in the header `Authorization: Bearer TOKEN`."


def metadata_routes(settings: Settings) -> list[Route]:
    """RFC 9728 metadata, at both places where clients look for it."""
    auth = settings.auth
    outside = [provider.issuer for provider in auth.providers.values() if provider.audience]
    document = {
        "resource_name": "Foldergate",
        "authorization_servers": [settings.base_url, *outside] if auth.oauth_server else outside,
        "scopes_supported": _as_the_issuer_names(SCOPES, settings),
        "bearer_methods_supported": ["header"],
    }

    async def metadata(request: Request) -> Response:
        return JSONResponse({"resource": "".join(_url_as_asked(settings, request.scope)), **document})

    return [Route(_METADATA_PATH + suffix, metadata) for suffix in ("", "/mcp", "/mcp/")]


def _as_the_issuer_names(scopes: Iterable[str], settings: Settings) -> list[str]:
    """Clients ask the first authorization server that is listed for exactly these."""
    auth = settings.auth
    prefix = "" if auth.oauth_server else next(p.scope_prefix for p in auth.providers.values() if p.audience)
    return [prefix + scope for scope in scopes]


def _url_as_asked(settings: Settings, scope: Scope) -> tuple[str, str]:
    """The endpoint's origin and path. Clients insist on the spelling that they were given, such as localhost."""
    origin = f"{settings.base_url.partition('://')[0]}://{header(scope, b'host')}"
    path = "/mcp/" if scope["path"].endswith("/mcp/") else "/mcp"
    return origin if origin in own_origins(settings) else settings.base_url, path


def challenge(
    settings: Settings, scope: Scope, error: str | None, description: str, scopes: Iterable[str] = SCOPES
) -> Response:
    """RFC 6750 gives no error code to a request that offered no token."""
    fields = {"error": error, "error_description": description} if error else {}
    fields["scope"] = " ".join(_as_the_issuer_names(scopes, settings))
    origin, path = _url_as_asked(settings, scope)
    fields["resource_metadata"] = origin + _METADATA_PATH + path
    value = "Bearer " + ", ".join(f'{name}="{text}"' for name, text in fields.items())
    status = 403 if error == "insufficient_scope" else 401
    return refusal(status, error or "unauthorized", description, {"WWW-Authenticate": value})


class BearerAuth:
    def __init__(self, app: ASGIApp, verifier: Verifier, control: AccessControl) -> None:
        self._app = app
        self._verifier = verifier
        self._control = control

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = (header(scope, b"authorization") or "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        app = self._app
        try:
            try:
                if not token:
                    raise InvalidToken("no token")
                scope["user"] = await self._verifier.verify(token, client_address(scope))
            except InvalidToken as invalid:
                app = await self._turn_away(scope, invalid, had_token=bool(token))
            except (OverLimit, ProviderUnavailable) as unchecked:
                record = CallRecord("http", address=client_address(scope))
                record.refuse(unchecked)
                await self._control.audit_writer.write_refusal(record)
                app = too_many(unchecked) if isinstance(unchecked, OverLimit) else unavailable()
        except (StoreError, NotRecorded):
            app = unavailable()
        await app(scope, receive, send)

    async def _turn_away(self, scope: Scope, invalid: InvalidToken, had_token: bool) -> Response:
        settings = self._control.policies.current.settings
        record = CallRecord("http", user=invalid.user, address=client_address(scope))
        record.refuse(invalid)
        error, description = ("invalid_token", str(invalid)) if had_token else (None, _NO_TOKEN)
        response = challenge(settings, scope, error, description)
        try:
            await self._control.limiter.admit_anonymous(
                network_of(record.address), settings.limits.anonymous_requests_per_minute
            )
        except OverLimit as over:
            record.refuse(over)
            response = too_many(over)
        await self._control.audit_writer.write_refusal(record)
        return response
