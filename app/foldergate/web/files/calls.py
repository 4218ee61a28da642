"""A request under /files/ as a call like any other: admitted, run on a View, and recorded before it is answered."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import anyio
from starlette.requests import Request
from starlette.responses import Response

from foldergate.access.caller import Caller
from foldergate.access.control import AccessControl, Call
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.catalog.runner import Runner
from foldergate.errors import Denied, Outcome, Refusal, ServerFault
from foldergate.workspace.view import View

T = TypeVar("T")

_STATUS_BY_REASON = {
    "body_timeout_seconds": 408,
    "exists": 412,
    "version changed": 412,
    "max_upload_bytes": 413,
    "file too large": 413,
    "would discard the work of others": 409,
    "open for writing": 409,
    "open in Office": 409,
}
_STATUS_BY_OUTCOME = {Outcome.DENIED: 403, Outcome.UNAUTHORIZED: 403, Outcome.LIMITED: 429}
# For each user, the bytes of this worker's transfers that are under way and not yet charged.
_reserved: Counter[str] = Counter()


@dataclass
class FilesCall:
    request: Request
    call: Call
    calls: "FilesCalls"
    until_sent: ExitStack
    reserved: int = 0

    @property
    def path(self) -> str:
        return str(self.request.path_params.get("path", ""))

    def allows(self, tool: str) -> bool:
        return tool not in self.call.access.denied_tools

    def require(self, tool: str) -> None:
        """A rule that takes a tool away also closes the page that does the tool's job."""
        if rule := self.call.access.denied_tools.get(tool):
            raise Denied(f"You may not use {tool}, which this needs.", f"denied by {rule} (deny_tools)")

    def reserve(self, size: int) -> None:
        """Refuse a transfer that the byte budget has no room for. Other calls are small enough to be settled later."""
        bucket = self.call.bucket
        budget = bucket.budget
        if size > budget.bytes:
            message = (
                f"The file ({size} bytes) is over the limit bytes_per_hour ({budget.bytes}), so waiting is no use."
            )
            raise over_limit(message, "bytes_per_hour")
        lacking = size + _reserved[bucket.key] - bucket.left().bytes
        if lacking > 0:
            raise OverLimit("bytes_per_hour", budget.bytes, lacking / budget.byte_rate)
        _reserved[bucket.key] += size
        self.reserved += size

    def release(self) -> None:
        _reserved[self.call.bucket.key] -= self.reserved

    async def run(self, work: Callable[[View], T], *, changes: bool = False) -> T:
        return await self.calls.runner.run(self.call, work, changes=changes)


def over_limit(message: str, limit: str) -> Refusal:
    refusal = Refusal(message, limit)
    refusal.outcome = Outcome.LIMITED
    return refusal


def is_missing(refusal: Refusal) -> bool:
    """Told by the message, which is the same for a denied path. The reason and the outcome are not."""
    return str(refusal).startswith("No such")


def status_of(refusal: Refusal) -> int:
    if is_missing(refusal):
        return 404
    if isinstance(refusal, ServerFault):
        return 503
    return _STATUS_BY_REASON.get(refusal.reason) or _STATUS_BY_OUTCOME.get(refusal.outcome, 400)


@dataclass
class FilesCalls:
    control: AccessControl
    runner: Runner

    @asynccontextmanager
    async def answered(
        self,
        request: Request,
        caller: Caller,
        operation: str,
        handle: Callable[[FilesCall], Awaitable[Response]],
        explain: Callable[[Refusal], Response],
    ) -> AsyncIterator[Response]:
        """The response, once it is in the audit trail. Send it within the block. Raises NotRecorded or StoreError."""
        record = CallRecord(operation, address=request.client.host if request.client else "")

        def refused(refusal: Refusal) -> Response:
            response = explain(refusal)
            if isinstance(refusal, OverLimit):
                response.headers["Retry-After"] = str(refusal.retry_after)
            return response

        async def hung_up() -> None:
            if request.method == "PUT":  # its body may still be unread, and listening would swallow it
                await anyio.sleep_forever()
            while (await request.receive())["type"] != "http.disconnect":
                pass

        with ExitStack() as until_sent:
            try:
                with ExitStack() as until_charged:
                    async with self.control.admitted(caller, record, hung_up) as call:
                        files = FilesCall(request, call, self, until_sent)
                        until_charged.callback(files.release)
                        try:
                            response = await handle(files)
                        except Refusal as refusal:
                            record.refuse(refusal)
                            record.paths = record.paths or [files.path]
                            response = refused(refusal)
                        if request.method != "HEAD":
                            record.bytes_out = int(response.headers["content-length"])
            except OverLimit as over:
                response = refused(over)
            response.headers["X-Request-Id"] = record.request_id
            yield response
