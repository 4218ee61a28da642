"""The catalog on standard input and output, under the same policy, limits and audit as over HTTP."""

import dataclasses
from typing import Any

import anyio
import mcp_types as types
import pydantic_core
from anyio.abc import ObjectStream
from mcp.server.context import CallNext, HandlerResult
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from foldergate.access.caller import Caller
from foldergate.access.gatekeeper import Call, Gatekeeper
from foldergate.access.ledger import NotRecorded
from foldergate.access.record import CallRecord
from foldergate.catalog.server import Context, build_server
from foldergate.errors import Refusal
from foldergate.store.database import StoreError
from foldergate.workspace.workspace import Workspace

# JSON-RPC reserves the codes from -32768 to -32000, so ours are those of HTTP.
_OVER_LIMIT = 429
_TOO_LARGE = 413
_LAST_ANSWERS_SECONDS = 60


async def serve_stdio(gatekeeper: Gatekeeper, workspace: Workspace, caller: Caller) -> None:
    async def guard(ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        try:
            return await _answer(gatekeeper, caller, ctx, call_next)
        except (NotRecorded, StoreError):
            raise MCPError(types.INTERNAL_ERROR, "The call could not be recorded, so it is not answered.") from None

    server = build_server(workspace, _call_of)
    server.middleware.append(guard)
    with workspace.running(gatekeeper.policies):
        async with gatekeeper.running(), stdio_server() as (incoming, outgoing):
            pipe = _Pipe(incoming, outgoing)
            await server.run(pipe, pipe, server.create_initialization_options())


class _Pipe(ObjectStream[Any]):
    """Holds back the end of the input until every request is answered. The SDK would drop the answers."""

    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._unanswered: set[Any] = set()

    async def receive(self) -> Any:
        try:
            item = await self._incoming.receive()
        except anyio.EndOfStream:
            with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)
            raise
        match getattr(item, "message", None):
            case types.JSONRPCRequest(id=request_id):
                self._unanswered.add(request_id)
            case types.JSONRPCNotification(method="notifications/cancelled", params={"requestId": int(n) | str(n)}):
                self._unanswered.discard(n)
        return item

    async def send(self, item: Any) -> None:
        await self._outgoing.send(item)
        self._unanswered.discard(getattr(item.message, "id", None))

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


async def _answer(gatekeeper: Gatekeeper, caller: Caller, context: Context, call_next: CallNext) -> HandlerResult:
    record = CallRecord(context.method, bytes_in=_size(context.params))
    try:
        call = await gatekeeper.admit(caller, record)
    except Refusal as refusal:
        record.refuse(refusal)
        await gatekeeper.ledger.count(record)
        raise MCPError(_OVER_LIMIT, str(refusal)) from None
    try:
        if record.bytes_in > (limit := call.access.limits.max_request_bytes):
            record.outcome, record.reason = "limited", "max_request_bytes"
            raise MCPError(_TOO_LARGE, f"The request is over the limit max_request_bytes ({limit}).")
        result = await call_next(dataclasses.replace(context, request=call))
        record.bytes_out = _size(result)
        return result
    except BaseException as error:
        if record.outcome == "ok":
            record.outcome, record.reason = "error", "invalid request" if isinstance(error, Exception) else "cancelled"
        raise
    finally:
        with anyio.CancelScope(shield=True):
            try:
                await gatekeeper.settle(call)
            except NotRecorded:
                if not record.has_changed_files:
                    raise
