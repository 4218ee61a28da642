"""The catalog on standard input and output, under the same policy, limits and audit as over HTTP."""

import asyncio
import dataclasses
from typing import Any

import anyio
import mcp_types as types
import pydantic_core
from anyio.abc import ObjectStream
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.caller import Caller
from foldergate.access.control import AccessControl, Call
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.catalog.server import Context, build_server
from foldergate.errors import Outcome
from foldergate.store.database import StoreError
from foldergate.workspace.workspace import Workspace

# JSON-RPC reserves the codes from -32768 to -32000, so ours are those of HTTP.
_OVER_LIMIT = 429
_TOO_LARGE = 413
_LAST_ANSWERS_SECONDS = 60


async def serve_stdio(control: AccessControl, workspace: Workspace, caller: Caller) -> None:
    async def guard(ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        record = CallRecord(ctx.method, bytes_in=_size(ctx.params))
        try:
            # The SDK would interrupt a cancelled call anywhere. The runner stops it where its outcome is known.
            with anyio.CancelScope(shield=True):
                async with control.admitted(caller, record, lambda: pipe.closed(ctx.request_id)) as call:
                    result = await _answer(call, ctx, call_next)
            return result
        except OverLimit as over:
            raise MCPError(_OVER_LIMIT, str(over)) from None
        except (NotRecorded, StoreError):
            raise MCPError(types.INTERNAL_ERROR, "The call could not be recorded, so it is not answered.") from None

    server = build_server(workspace, _call_of)
    server.middleware.append(guard)
    with workspace.running(control.policies):
        async with control.running(), stdio_server() as (incoming, outgoing):
            pipe = _Pipe(incoming, outgoing)
            await server.run(pipe, pipe, server.create_initialization_options())


class _Pipe(ObjectStream[Any]):
    """Holds back the end of the input until every request is answered. The SDK would drop the answers."""

    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._open: dict[str, asyncio.Event] = {}

    async def closed(self, request_id: object) -> None:
        """Return once the request is answered or cancelled."""
        if event := self._open.get(str(request_id)):
            await event.wait()

    def _close(self, request_id: object) -> None:
        if event := self._open.pop(str(request_id), None):
            event.set()

    async def receive(self) -> Any:
        try:
            item = await self._incoming.receive()
        except anyio.EndOfStream:
            with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                for open_id in list(self._open):
                    await self.closed(open_id)
            raise
        match getattr(item, "message", None):
            case types.JSONRPCRequest(id=request_id):
                self._open.setdefault(str(request_id), asyncio.Event())
            case types.JSONRPCNotification(method="notifications/cancelled", params={"requestId": int(n) | str(n)}):
                self._close(n)
        return item

    async def send(self, item: Any) -> None:
        await self._outgoing.send(item)
        self._close(getattr(item.message, "id", None))

    async def send_eof(self) -> None:
        await self._outgoing.aclose()

    async def aclose(self) -> None:
        await self._incoming.aclose()
        await self.send_eof()


def _call_of(context: Context) -> Call:
    assert isinstance(context.request, Call)
    return context.request


def _size(value: Any) -> int:
    return len(pydantic_core.to_json(value))


async def _answer(call: Call, context: Context, call_next: CallNext) -> HandlerResult:
    record, limit = call.record, call.access.limits.max_request_bytes
    if record.bytes_in > limit:
        record.outcome, record.reason = Outcome.LIMITED, "max_request_bytes"
        record.details["limit"] = "max_request_bytes"
        raise MCPError(_TOO_LARGE, f"The request is over the limit max_request_bytes ({limit}).")
    result = await call_next(dataclasses.replace(context, request=call))
    record.bytes_out = _size(result)
    return result
