"""Serves the metrics to Prometheus from the first process, on a listener that is not the public one."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from foldergate.access.metrics import Metrics
from foldergate.catalog.prompts import PROMPTS
from foldergate.catalog.tool import all_tools
from foldergate.config.settings import Settings
from foldergate.errors import SetupError
from foldergate.index.status import index_status

# Beside tools and prompts. A caller can choose any name, so every other one is counted as "other".
_OPERATIONS = (
    "http",
    "initialize",
    "notifications/initialized",
    "ping",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
    "completion/complete",
    "project_summary",
    "project_listing",
    "settings",
    # Of these, only refusals pass through the audit writer.
    "sign-in",
    "oauth/authorize",
    "oauth/register",
    "oauth/token",
)


def worker_metrics(settings: Settings) -> Metrics | None:
    return Metrics((*all_tools(), *PROMPTS, *_OPERATIONS)) if settings.metrics_address else None


@contextmanager
def metrics_listener(settings: Settings) -> Iterator[None]:
    """Workers must start inside this, as it makes the folder that they count in."""
    if not settings.metrics_address:
        yield
        return
    # Replicas may share a state folder, and each reports only its own calls.
    folder = settings.state_path / "metrics" / f"{socket.gethostname()}-{settings.port}"
    shutil.rmtree(folder, ignore_errors=True)  # left by a server that was killed
    folder.mkdir(mode=0o700, parents=True)
    # The library reads this as it is imported, here and in each worker.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    from prometheus_client import CollectorRegistry, start_http_server
    from prometheus_client.multiprocess import MultiProcessCollector

    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    registry.register(_IndexCollector(settings))
    host, _, port = settings.metrics_address.rpartition(":")
    try:
        server, _ = start_http_server(int(port), host.strip("[]"), registry)
    except OSError as error:
        raise SetupError(f"metrics_address: cannot listen on {settings.metrics_address}: {error.strerror}") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        shutil.rmtree(folder, ignore_errors=True)


@dataclass(eq=False)
class _IndexCollector:
    settings: Settings

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily

        status = index_status(self.settings)
        state = GaugeMetricFamily("foldergate_index_state", "1 for the search index's state", labels=["state"])
        for name in ("building", "ready", "scanning"):
            state.add_metric([name], int(name == status.state))
        yield state
        yield GaugeMetricFamily("foldergate_index_files", "Files in the search index", status.files)
        yield GaugeMetricFamily("foldergate_index_bytes", "The search index's size on disk", status.size)
