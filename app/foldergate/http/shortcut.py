"""Takes calls straight to the MCP endpoint, past the layers that have nothing to do for them."""

from collections.abc import Awaitable

from starlette.types import ASGIApp, Receive, Scope, Send

from foldergate.http.messages import header

MCP_PATHS = ("/mcp", "/mcp/")


class Shortcut:
    """Without an Origin there is no CORS, and routing costs a twentieth of a small call."""

    def __init__(self, app: ASGIApp, mcp: ASGIApp) -> None:
        self._app = app
        self._mcp = mcp

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        is_plain_call = scope.get("path") in MCP_PATHS and header(scope, b"origin") is None
        return (self._mcp if is_plain_call else self._app)(scope, receive, send)
