"""The OAuth endpoints that clients call directly. They answer in JSON and ignore cookies."""

from collections.abc import Awaitable, Callable

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.limiter import OverLimit
from foldergate.auth import registration
from foldergate.auth.oauth.protocol import OAuthRequest
from foldergate.auth.oauth.server import Answer, OAuthServer, server_metadata
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import StoreError
from foldergate.web.context import RequestContext

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


class _OAuthError(Refusal):
    """Its reason is the error's code."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        if code in ("invalid_client", "invalid_grant", "unauthorized_client"):
            self.outcome = Outcome.UNAUTHORIZED


async def _metadata(request: Request) -> Response:
    return JSONResponse(server_metadata(request.app.state.web.control.policies.settings))


async def _register(context: RequestContext) -> Response:
    if not context.settings.auth.dynamic_registration:
        raise _OAuthError("This server does not register clients. Ask its operator for a client ID.", "access_denied")
    arguments = context.store, context.web.control.counter, context.settings.auth, await context.request.body()
    return JSONResponse(await to_thread.run_sync(registration.register, *arguments, context.record.address), 201)


def _served_by(step: Callable[[OAuthServer], Answer]) -> Callable[[RequestContext], Awaitable[Response]]:
    async def handler(context: RequestContext) -> Response:
        headers = context.request.headers
        if not headers.get("content-type", "").lower().startswith(_FORMS):
            raise _OAuthError(f"Send the parameters as {_FORMS[0]}.", "invalid_request")
        try:
            await context.read()
        except Refusal as refusal:
            raise _OAuthError(str(refusal), "invalid_request") from None
        request = OAuthRequest(
            context.store, context.settings, context.record, context.form, headers.get("authorization", "")
        )
        answer = await to_thread.run_sync(step, OAuthServer(request))
        if "error" in answer.body:
            raise _OAuthError(answer.body.get("error_description", "The request is not valid."), answer.body["error"])
        return JSONResponse(answer.body)

    return handler


def _error(refusal: Refusal) -> Response:
    body = {"error": refusal.reason, "error_description": str(refusal)}
    if isinstance(refusal, OverLimit):
        return JSONResponse(body | {"error": "rate_limited"}, 429, {"Retry-After": str(refusal.retry_after)})
    if refusal.reason == "invalid_client":
        # Always 401: on that, hosted clients register again by themselves.
        return JSONResponse(body, 401, {"WWW-Authenticate": 'Basic realm="Foldergate"'})
    return JSONResponse(body, 400)


def _endpoint(path: str, handler: Callable[[RequestContext], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        context = RequestContext(request, f"oauth{path}")
        try:
            try:
                response = await handler(context)
            except Refusal as refusal:
                response = _error(await context.count(refusal, str(refusal)[:300]))
        except (StoreError, NotRecorded):
            body = {"error": "temporarily_unavailable", "error_description": "The database cannot be reached."}
            response = JSONResponse(body, 503, {"Retry-After": "1"})
        response.headers.update({"Cache-Control": "no-store", "Pragma": "no-cache"})
        return response

    return Route(path, endpoint, methods=["POST"])


ROUTES = [
    Route("/.well-known/oauth-authorization-server", _metadata),
    _endpoint("/register", _register),
    _endpoint("/token", _served_by(OAuthServer.token)),
    _endpoint("/revoke", _served_by(OAuthServer.revoke)),
]
