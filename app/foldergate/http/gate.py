"""Admits a request within the caller's limits, and holds its answer back until it is in the audit trail."""

from typing import Any

import orjson
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldergate.access.gatekeeper import Call, Gatekeeper
from foldergate.access.ledger import NotRecorded
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.http.bearer import challenge
from foldergate.http.body import BadBody, read_body, replaying
from foldergate.http.messages import client_address, too_many, unavailable
from foldergate.store.database import StoreError

CALL = "foldergate.call"


class _Answer:
    """A response that is being held back."""

    def __init__(self) -> None:
        self.status = 500
        self.headers: list[tuple[bytes, bytes]] = []
        self.body = b""

    async def keep(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.headers = message["status"], message["headers"]
        else:
            self.body += message.get("body", b"")

    def replace(self, response: Response) -> None:
        self.status, self.headers, self.body = response.status_code, response.raw_headers, bytes(response.body)


class Gate:
    def __init__(self, transport: ASGIApp, gatekeeper: Gatekeeper) -> None:
        self._transport = transport
        self._gatekeeper = gatekeeper

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        record = CallRecord(address=client_address(scope))
        answer = _Answer()
        try:
            await self._admit_and_record(scope, receive, record, answer)
        except (StoreError, NotRecorded):
            if not record.has_changed_files:
                answer.replace(unavailable())
        headers = [*answer.headers, (b"x-request-id", record.request_id.encode())]
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        await send({"type": "http.response.body", "body": answer.body})

    async def _admit_and_record(self, scope: Scope, receive: Receive, record: CallRecord, answer: _Answer) -> None:
        try:
            call = await self._gatekeeper.admit(scope["user"], record)
        except OverLimit as over:
            record.operation = "http"
            record.refuse(over)
            await self._gatekeeper.ledger.count(record)
            answer.replace(too_many(over))
            return
        try:
            await self._serve(scope, receive, call, answer)
            record.bytes_out = len(answer.body)
        except BaseException as error:
            record.outcome, record.reason = "error", f"interrupted: {type(error).__name__}"
            raise
        finally:
            await self._gatekeeper.settle(call)

    async def _serve(self, scope: Scope, receive: Receive, call: Call, answer: _Answer) -> None:
        record, settings = call.record, call.access.policy.settings
        try:
            body = await read_body(
                scope, receive, call.access.limits.max_request_bytes, settings.limits.body_timeout_seconds
            )
        except BadBody as bad:
            record.operation, record.bytes_in = "http", bad.received
            record.refuse(bad)
            answer.replace(bad.response())
            return
        record.bytes_in = len(body)
        scope[CALL] = call
        await self._transport(scope, replaying(body, receive), answer.keep)
        if call.needed_scopes:
            answer.replace(challenge(settings, scope, "insufficient_scope", f"Denied: {record.reason}.", call.needed_scopes))
        elif not record.operation:
            _describe_sdk_answer(record, body, answer)


def _describe_sdk_answer(record: CallRecord, request: bytes, answer: _Answer) -> None:
    """Fill in the record of a request that the SDK answered itself: a handshake, a notification or a malformed one."""
    method = _json_object(request).get("method")
    record.operation = method if isinstance(method, str) else "http"
    error = _json_object(answer.body).get("error")
    if error or answer.status >= 400:
        # The code alone, since the SDK's messages can quote the request.
        record.outcome = "error"
        record.reason = f"protocol error {error['code']}" if isinstance(error, dict) else f"HTTP {answer.status}"
    elif answer.status == 202 and not record.operation.startswith("notifications/"):
        record.outcome, record.reason = "error", "not run: it had no id"


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}
