"""Refuses requests meant for another host or sent by another site's page, which defeats DNS rebinding."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from foldergate.access.audit_writer import AuditWriter, NotRecorded
from foldergate.access.record import CallRecord
from foldergate.auth.resource import LOOPBACK_HOSTS, own_origins
from foldergate.config.settings import Settings
from foldergate.errors import Outcome
from foldergate.http.health import HEALTH_PATHS
from foldergate.http.messages import client_address, header, refusal

_PORT = re.compile(r":\d{1,5}$")


def _without_port(host: str) -> str:
    return _PORT.sub("", host.lower())


def allowed_origins(settings: Settings) -> list[str]:
    return [*own_origins(settings), *settings.allowed_origins]


class HostCheck:
    def __init__(self, app: ASGIApp, settings: Settings, audit_writer: AuditWriter) -> None:
        self._app = app
        self._audit_writer = audit_writer
        self._hosts = {_without_port(urlsplit(settings.base_url).netloc), *LOOPBACK_HOSTS}
        self._origins = set(allowed_origins(settings))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] not in HEALTH_PATHS:
            host, origin = header(scope, b"host") or "", header(scope, b"origin")
            if _without_port(host) not in self._hosts:
                app = await self._refuse(scope, 421, "Host", host, "Set public_url to the URL that clients use.")
            elif origin is not None and origin.lower() not in self._origins:
                app = await self._refuse(scope, 403, "Origin", origin, "Add it to allowed_origins if you trust it.")
        await app(scope, receive, send)

    async def _refuse(self, scope: Scope, status: int, name: str, value: str, fix: str) -> Response:
        record = CallRecord("http", address=client_address(scope), outcome=Outcome.DENIED, reason=f"{name} not allowed")
        with suppress(NotRecorded):
            await self._audit_writer.write_refusal(record, value[:200])
        return refusal(status, f"invalid_{name.lower()}", f"This server does not accept that {name} header. {fix}")
