"""Admits a request within the caller's limits, and holds its answer back until it is in the audit trail."""

from typing import Any

import orjson
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.control import AccessControl, Call
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.errors import Outcome
from foldergate.http.bearer import challenge
from foldergate.http.body import BadBody, read_body, replaying
from foldergate.http.messages import client_address, too_many, unavailable
from foldergate.store.database import StoreError

CALL = "foldergate.call"


class _HeldResponse(Response):
    async def keep(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status_code, self.raw_headers = message["status"], list(message["headers"])
        else:
            self.body = bytes(self.body) + message.get("body", b"")


class Admission:
    def __init__(self, app: ASGIApp, control: AccessControl) -> None:
        self._app = app
        self._control = control

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        record = CallRecord("http", address=client_address(scope))
        try:
            # Once the body is read, the only message that can follow is that the client has hung up.
            async with self._control.admitted(scope["user"], record, cancelled=receive) as call:
                response = await self._serve(scope, receive, call)
                record.bytes_out = len(response.body)
        except OverLimit as over:
            response = too_many(over)
        except (StoreError, NotRecorded):
            response = unavailable()
        response.raw_headers.append((b"x-request-id", record.request_id.encode()))
        await response(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, call: Call) -> Response:
        record, settings = call.record, call.access.policy.settings
        try:
            body = await read_body(
                scope, receive, call.access.limits.max_request_bytes, settings.limits.body_timeout_seconds
            )
        except BadBody as bad:
            record.bytes_in = bad.received
            record.refuse(bad)
            return bad.response()
        record.operation, record.bytes_in = "", len(body)
        scope[CALL] = call
        response = _HeldResponse(status_code=500)
        await self._app(scope, replaying(body, receive), response.keep)
        if call.needed_scopes:
            return challenge(settings, scope, "insufficient_scope", f"Denied: {record.reason}.", call.needed_scopes)
        if not record.operation:
            _describe_sdk_answer(record, body, response)
        return response


def _describe_sdk_answer(record: CallRecord, request: bytes, response: Response) -> None:
    """Fill in the record of a request that the SDK answered itself: a handshake, a notification or a malformed one."""
    method, status = _json_object(request).get("method"), response.status_code
    record.operation = method if isinstance(method, str) else "http"
    error = _json_object(response.body).get("error")
    if error or status >= 400:
        # The code alone, since the SDK's messages can quote the request.
        record.outcome = Outcome.ERROR
        record.reason = f"protocol error {error['code']}" if isinstance(error, dict) else f"HTTP {status}"
    elif status == 202 and not record.operation.startswith("notifications/"):
        record.outcome, record.reason = Outcome.ERROR, "not run: it had no id"


def _json_object(content: bytes | memoryview) -> dict[str, Any]:
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}
