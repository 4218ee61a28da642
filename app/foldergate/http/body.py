"""Reads a request's body, unless it is too large, too slow or too deeply nested."""

import asyncio
from contextlib import nullcontext

import pydantic_core
from starlette.responses import Response
from starlette.types import Message, Receive, Scope

from foldergate.errors import Outcome, Refusal
from foldergate.http.connection import ARRIVED
from foldergate.http.messages import header, refusal

# Where the SDK's parser stops.
_DEEPEST = 200


class BadBody(Refusal):
    outcome = Outcome.LIMITED

    def __init__(self, status: int, reason: str, message: str, received: int = 0) -> None:
        super().__init__(message, reason)
        self.status = status
        self.received = received

    def response(self) -> Response:
        # The sender of a body that is too large is still sending, and would not see an answer that closed on it.
        headers = {"Connection": "close"} if self.status == 408 else {}
        return refusal(self.status, "invalid_request", str(self), headers)


async def read_body(scope: Scope, receive: Receive, max_bytes: int, max_seconds: float) -> bytes:
    declared = int(header(scope, b"content-length") or 0)
    parts, size = [], 0
    try:
        async with nullcontext() if ARRIVED in scope else asyncio.timeout(max_seconds):
            while max(declared, size) <= max_bytes:
                message = await receive()
                if message["type"] == "http.disconnect":
                    hung_up = BadBody(400, "the client hung up", "The request ended early.", size)
                    hung_up.outcome = Outcome.CANCELLED
                    raise hung_up
                parts.append(message.get("body", b""))
                size += len(parts[-1])
                if size <= max_bytes and not message.get("more_body"):
                    return _not_too_deep(b"".join(parts))
    except TimeoutError:
        too_slow = f"The request did not arrive within the limit body_timeout_seconds ({max_seconds:g})."
        raise BadBody(408, "body_timeout_seconds", too_slow, size) from None
    raise BadBody(413, "max_request_bytes", f"The request is over the limit max_request_bytes ({max_bytes}).", size)


def replaying(body: bytes, receive: Receive) -> Receive:
    """`receive` for an app further in, which must still find the body that was read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _not_too_deep(body: bytes) -> bytes:
    """The SDK refuses such a body too, but says only "Parse error"."""
    if len(body) > 2 * _DEEPEST and body.count(b"[") + body.count(b"{") > _DEEPEST:
        try:
            pydantic_core.from_json(body)
        except ValueError as error:
            if "recursion limit" in str(error):
                too_deep = f"The request's JSON is nested more than {_DEEPEST} levels deep."
                raise BadBody(400, "nested too deeply", too_deep, len(body)) from None
    return body
