"""Makes a route of a page's handler, with the checks that every page needs."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Literal

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from foldergate.access.audit_writer import NotRecorded
from foldergate.errors import Denied, Refusal
from foldergate.store.database import StoreError
from foldergate.web.context import RequestContext

Handler = Callable[[RequestContext], Response | Awaitable[Response]]


def page(
    method: str, path: str, handler: Handler, operation: str, needs: Literal["anyone", "user", "admin"] = "anyone"
) -> Route:
    """A handler that is not a coroutine function runs in a thread, from another pool than token look-ups use."""

    async def serve(context: RequestContext) -> Response:
        if needs != "anyone":
            if context.user is None:
                return context.to_sign_in(context.here if method == "GET" else "/account")
            if needs == "admin" and not context.is_admin:
                raise Denied("The console is for the users named in the setting admins.", "not an admin")
        answer = (
            handler(context) if inspect.iscoroutinefunction(handler) else await to_thread.run_sync(handler, context)
        )
        return answer if isinstance(answer, Response) else await answer

    async def endpoint(request: Request) -> Response:
        context = RequestContext(request, operation)
        try:
            try:
                async with context.identified():
                    await context.read()
                    response = await (context.once(lambda: serve(context)) if method == "POST" else serve(context))
            except Refusal as refusal:
                response = await context.refuse(refusal)
        except (StoreError, NotRecorded):
            response = context.unavailable()
        return context.finish(response)

    return Route(path, endpoint, methods=[method])
