"""Builds the app of one worker: wiring only."""

import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import structlog
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from foldergate.access.gatekeeper import HOUR, Call, Gatekeeper
from foldergate.access.reload import PolicySource
from foldergate.access.unknown_users import log_unknown_users
from foldergate.auth.cleanup import forget_expired
from foldergate.auth.verifier import Verifier
from foldergate.catalog.server import Context, build_server
from foldergate.http.bearer import BearerAuth, metadata_routes
from foldergate.http.forwarding import Forwarding
from foldergate.http.gate import CALL, Gate
from foldergate.http.health import health_routes
from foldergate.http.hosts import HostCheck, allowed_origins
from foldergate.http.metrics import worker_metrics
from foldergate.http.pages import Pages
from foldergate.http.shortcut import MCP_PATHS, Shortcut
from foldergate.logs import configure_logging
from foldergate.store.database import Store
from foldergate.workspace.changes.history import adopting, pruning
from foldergate.workspace.workspace import Workspace

log = structlog.get_logger()


def create_app(policies: PolicySource) -> ASGIApp:
    settings = policies.settings
    configure_logging(settings)
    policies.resume()
    store = Store(settings)
    gatekeeper = Gatekeeper(policies, store)
    gatekeeper.ledger.metrics = worker_metrics(settings)
    gatekeeper.every(HOUR, lambda: forget_expired(store))
    gatekeeper.every(HOUR, lambda: pruning.prune(store, settings.history))
    policies.listeners.append(lambda policy: log_unknown_users(policy.settings, store))
    workspace = Workspace(settings, store)
    adopting.add_missing_readers(workspace, policies.current)

    # Host, Origin and body size are checked further out, for every route and for each caller.
    transport = StreamableHTTPSessionManager(
        build_server(workspace, _call_of), stateless=True, json_response=True, max_request_body_size=sys.maxsize
    )
    mcp = BearerAuth(Gate(transport.handle_request, gatekeeper), Verifier(store, settings.auth), gatekeeper)

    def load_pages() -> ASGIApp:
        from foldergate.web.app import create_pages

        return create_pages(gatekeeper, workspace)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with closing(store), workspace.running(policies):
            async with gatekeeper.running(), transport.run():
                _collect_garbage_less_often()
                log.info("worker ready", pid=os.getpid(), port=settings.port)
                yield

    app = Starlette(
        routes=[
            *(Route(path, mcp) for path in MCP_PATHS),
            *health_routes(gatekeeper, workspace.tree),
            *metadata_routes(settings),
            Mount("", Pages(load_pages, settings.limits.body_timeout_seconds)),
        ],
        middleware=[
            Middleware(
                CORSMiddleware,
                allow_origins=allowed_origins(settings),
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["*"],
                expose_headers=["WWW-Authenticate", "Retry-After", "X-Request-Id"],
            ),
        ],
        lifespan=lifespan,
    )
    # A redirect would be built from the Host header and the scheme behind the proxy.
    app.router.redirect_slashes = False
    return Forwarding(HostCheck(Shortcut(app, mcp), settings, gatekeeper.ledger), settings)


def _collect_garbage_less_often() -> None:
    """By default the collector walks the calls in flight again and again, and now and then every module as well."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


def _call_of(context: Context) -> Call:
    assert context.request is not None
    call: Call = context.request.scope[CALL]
    return call
