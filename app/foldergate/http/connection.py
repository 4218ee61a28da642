"""uvicorn's HTTP/1.1 connection, with what it lacks before a request reaches the app.

- A request's head is bounded in size and time. It is read before any token is checked, so anybody could otherwise
  fill memory or hold sockets with one.
- An offer to upgrade to HTTP/2 is ignored, where uvicorn would lose the request's body.
- A body that was refused is read to its end, or its sender would see a reset in place of the refusal.
"""

import asyncio
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from foldergate.http.spreading import Spreader

# A key of the scope, set once all of the request has arrived. Such a body needs no timer.
ARRIVED = "foldergate.arrived"

_LARGEST_HEAD = 64 * 1024


class Connection(HttpToolsProtocol):
    def __init__(self, *arguments: Any, head_seconds: float, spreader: Spreader | None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._head_seconds = head_seconds
        self._spreader = spreader
        if spreader:
            spreader.opened()
        self._timer: asyncio.TimerHandle | None = None
        self._held_bytes = 0
        self._passed_on = False
        self._is_last_request = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_when_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._spreader:
            self._spreader.closed()
        self._pass_on()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self.timeout_keep_alive_task is not None:
            self.timeout_keep_alive_task.cancel()
        self._passed_on = False
        try:
            self._parse(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.send_400_response("Invalid HTTP request received.")
        if self.transport.is_closing():
            return
        if self._passed_on:
            if self.cycle.response_complete:
                self._close_when_idle()
            return
        # These bytes are of a head, a trailer or a body that was turned away, so no layer above is timing them.
        self._held_bytes += len(data)
        if self._held_bytes > _LARGEST_HEAD:
            self.send_400_response(f"The request's head is over {_LARGEST_HEAD} bytes.")
        elif self._timer is None:
            late = f"The request did not arrive within {self._head_seconds:g} s."
            self._timer = self.loop.call_later(self._head_seconds, self.send_400_response, late)

    def _parse(self, data: bytes | memoryview) -> None:
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                # The parser takes all that follows the head for another protocol. Start again without the offer.
                data = memoryview(data)[upgrade.args[0] :]
                version = self.parser.get_http_version().encode()
                head = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
                head += [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.feed_data(b"\r\n".join(head) + b"\r\n\r\n")

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        self._pass_on()
        super().on_headers_complete()
        # uvicorn would close as soon as it has answered. That is put off until the body has arrived.
        self._is_last_request = not self.cycle.keep_alive
        self.cycle.keep_alive = True

    def on_body(self, body: bytes) -> None:
        if self.cycle.response_complete:
            self._held_bytes -= len(body)  # dropped, not held
        else:
            self._pass_on()
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        self._pass_on()
        self.scope[ARRIVED] = True  # type: ignore[literal-required]
        super().on_message_complete()
        if self._is_last_request:
            self.shutdown()

    def _close_when_idle(self) -> None:
        """uvicorn starts this clock only as a response ends."""
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.timeout_keep_alive_handler)

    def _pass_on(self) -> None:
        self._passed_on, self._held_bytes = True, 0
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
