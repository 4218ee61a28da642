"""foldergate serve"""

import dataclasses
import functools
import multiprocessing
import os
import signal
import socket
import threading
from contextlib import suppress

import click
import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from foldergate.access.reload import PolicySource
from foldergate.access.unknown_users import log_unknown_users
from foldergate.catalog.server import check_tool_names
from foldergate.cli.banner import echo_banner
from foldergate.cli.options import opened_store, require_tls, serving_options
from foldergate.cli.served import note_folders
from foldergate.config.loading import Launch
from foldergate.config.settings import Settings
from foldergate.errors import SetupError
from foldergate.http.connection import Connection
from foldergate.http.metrics import metrics_listener
from foldergate.http.spreading import Spreader
from foldergate.logs import configure_logging
from foldergate.service import create_app


@click.command("serve")
@serving_options
@click.option("--host", help="Address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="Port to listen on; 0 takes a free one.  [default: 8000]")
@click.option("--public-url", metavar="URL", help="The HTTPS URL at which clients reach this server.")
@click.option("--workers", type=int, help="Number of worker processes.  [default: 1]")
def command(launch: Launch) -> None:
    """Serve folders over HTTP; with no DIR and no [roots], the current folder."""
    settings = launch.settings()
    require_tls(settings)
    if not launch.folders and "" in settings.roots and os.getcwd() == "/":
        # That is where a service manager starts a program.
        raise SetupError(
            "The current folder is the top of the disk. Name a folder, or add [roots] to the configuration."
        )
    with _listen(settings) as listener:
        launch = dataclasses.replace(launch, flags={**launch.flags, "port": listener.getsockname()[1]})
        policies = PolicySource(launch, check_tool_names)
        settings = policies.settings
        configure_logging(settings)
        with opened_store(settings) as store:
            policies.remember()
            policies.log_warnings()
            log_unknown_users(settings, store)
            note_folders(launch, settings)
            echo_banner(launch, settings, store)
        with metrics_listener(settings):
            _run(policies, listener)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SetupError(f"Cannot listen on {settings.host}:{settings.port}: {cause}. Use --host or --port.") from None


def _run(policies: PolicySource, listener: socket.socket) -> None:
    settings = policies.settings
    spreader = Spreader() if settings.workers > 1 else None  # each worker gets a copy
    connection = functools.partial(Connection, head_seconds=settings.limits.body_timeout_seconds, spreader=spreader)
    config = uvicorn.Config(
        functools.partial(_start_worker, policies),
        factory=True,
        interface="asgi3",
        workers=settings.workers,
        http=connection,  # type: ignore[arg-type]
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # it would hold query strings
        server_header=False,
        proxy_headers=False,
        # Longer than proxies keep an idle connection, so that none sends a request on one that is closing.
        timeout_keep_alive=130,
        timeout_graceful_shutdown=int(settings.limits.call_timeout_seconds) + 5,
        timeout_worker_healthcheck=30,
    )
    if settings.workers > 1:
        # Otherwise a new interpreter imports from the working directory, which may be somebody's project.
        os.environ["PYTHONSAFEPATH"] = "1"
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
        if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
            raise SetupError("A worker failed to start; the log above says why.")
        return
    # uvicorn raises the signal again once it has shut down. That was a clean stop, so exit with 0.
    signal.signal(signal.SIGTERM, lambda *_: None)
    server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):
        server.run(sockets=[listener])
    if not server.started:
        raise SetupError("The server failed to start; the log above says why.")


def _start_worker(policies: PolicySource) -> ASGIApp:
    if supervisor := multiprocessing.parent_process():

        def stop_with_supervisor() -> None:
            supervisor.join()
            os.kill(os.getpid(), signal.SIGTERM)

        # A worker that outlived a killed supervisor would keep the port from the next start.
        threading.Thread(target=stop_with_supervisor, daemon=True).start()
    return create_app(policies)
