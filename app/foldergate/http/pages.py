"""What stands in front of the pages and the OAuth endpoints: caps on the body, and loading them on first use."""

import asyncio
from collections.abc import Callable

from anyio import to_thread
from starlette.types import ASGIApp, Receive, Scope, Send

from foldergate.catalog.links import FILES
from foldergate.http.body import BadBody, read_body, replaying

_LARGEST_BODY = 64 * 1024


class Pages:
    def __init__(self, load: Callable[[], ASGIApp], max_seconds: float) -> None:
        """`load` runs in a thread, since it imports libraries that would hold up start-up or other calls."""
        self._load = load
        self._max_seconds = max_seconds
        self._app: ASGIApp | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            # An upload has a limit of its own, and is read only once its sender is known.
            if not (scope.get("method") == "PUT" and scope["path"].startswith(FILES)):
                receive = replaying(await read_body(scope, receive, _LARGEST_BODY, self._max_seconds), receive)
        except BadBody as bad:
            if bad.status == 413:
                bad = BadBody(413, bad.reason, f"The request is over {_LARGEST_BODY} bytes.")
            await bad.response()(scope, receive, send)
            return
        async with self._loading:
            if self._app is None:
                self._app = await to_thread.run_sync(self._load)
        await self._app(scope, receive, send)
