"""Takes a client's address from the proxy that forwarded its request, if that proxy is trusted."""

from collections.abc import Awaitable
from typing import Any, cast

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from foldergate.config.settings import Settings
from foldergate.http.messages import header


class Forwarding:
    """uvicorn's own setting would put its layer before every request, also those that came straight here."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._forwarded = cast(
            ASGIApp, ProxyHeadersMiddleware(cast(Any, app), list(map(str, settings.trusted_proxies)))
        )

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        is_forwarded = scope["type"] == "http" and header(scope, b"x-forwarded-for") is not None
        return (self._forwarded if is_forwarded else self._app)(scope, receive, send)
