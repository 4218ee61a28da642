"""Builds the app of one worker: wiring only."""

import gc
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import structlog
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from foldergate.access.control import HOUR, AccessControl, Call
from foldergate.access.reload import PolicySource
from foldergate.access.unknown_users import log_unknown_users
from foldergate.auth.cleanup import forget_expired
from foldergate.auth.verifier import Verifier
from foldergate.catalog.links import FILES
from foldergate.catalog.runner import Runner
from foldergate.catalog.server import Context, build_server
from foldergate.http.admission import CALL, Admission
from foldergate.http.bearer import BearerAuth, metadata_routes
from foldergate.http.files import Files
from foldergate.http.health import health_routes
from foldergate.http.hosts import HostCheck, allowed_origins
from foldergate.http.metrics import worker_metrics
from foldergate.http.pages import Pages
from foldergate.logs import configure_logging
from foldergate.store.database import Store
from foldergate.web.files.calls import FilesCalls
from foldergate.workspace.changes import in_place
from foldergate.workspace.changes.history import adopting, pruning
from foldergate.workspace.workspace import Workspace

log = structlog.get_logger()


def create_app(policies: PolicySource) -> ASGIApp:
    settings = policies.settings
    configure_logging(settings)
    policies.resume()
    store = Store(settings)
    control = AccessControl(policies, store)
    control.audit_writer.metrics = worker_metrics(settings)
    control.every(HOUR, lambda: forget_expired(store))
    control.every(HOUR, lambda: pruning.prune(store, settings.history))
    policies.listeners.append(lambda policy: log_unknown_users(policy.settings, store))
    workspace = Workspace(settings, store)
    in_place.repair(settings.state_path)
    adopting.add_missing_readers(workspace, policies.current)

    # Host, Origin and body size are checked further out, for every route and for each caller.
    transport = StreamableHTTPSessionManager(
        build_server(workspace, _call_of), stateless=True, json_response=True, max_request_body_size=sys.maxsize
    )

    def load_pages() -> ASGIApp:
        from foldergate.web.app import create_pages

        return create_pages(control, workspace)

    @asynccontextmanager
    async def lifespan(_: Router) -> AsyncIterator[None]:
        with closing(store), workspace.running(policies):
            async with control.running(), transport.run():
                _collect_garbage_less_often()
                log.info("worker ready", pid=os.getpid(), port=settings.port)
                yield

    # Outermost first. Every request passes the first list, and a request to /mcp the second as well.
    for_all = [
        Middleware(ProxyHeadersMiddleware, list(map(str, settings.trusted_proxies))),
        Middleware(HostCheck, settings, control.audit_writer),
        Middleware(
            CORSMiddleware,
            allow_origins=allowed_origins(settings),
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["*"],
            expose_headers=["WWW-Authenticate", "Retry-After", "X-Request-Id", "ETag"],
        ),
    ]
    verifier = Verifier(store, settings.auth)
    for_calls = [Middleware(BearerAuth, verifier, control), Middleware(Admission, control)]
    pages = Pages(load_pages, settings.limits.body_timeout_seconds)
    files = Files(FilesCalls(control, Runner(workspace)), verifier, pages)
    routes = [
        *(Route(path, StreamableHTTPASGIApp(transport), middleware=for_calls) for path in ("/mcp", "/mcp/")),
        *health_routes(control, workspace.tree),
        *metadata_routes(settings),
        Route(FILES + "{path:path}", files, methods=["GET", "PUT", "POST"]),
        Mount("", pages),
    ]
    # No redirects: one would be built from the Host header and the scheme behind the proxy.
    return Router(routes, redirect_slashes=False, lifespan=lifespan, middleware=for_all)


def _collect_garbage_less_often() -> None:
    """By default the collector walks the calls in flight again and again, and now and then every module as well."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


def _call_of(context: Context) -> Call:
    assert context.request is not None
    call: Call = context.request.scope[CALL]
    return call
