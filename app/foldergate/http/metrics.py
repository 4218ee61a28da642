"""Serves the metrics to Prometheus from the first process, on a listener that is not the public one."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from foldergate.access.metrics import BUCKETS, Layout, Metrics
from foldergate.catalog.prompts import PROMPTS
from foldergate.catalog.tool import all_tools
from foldergate.config.settings import Settings
from foldergate.errors import SetupError
from foldergate.workspace.search.index import index_status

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
    # Of these, only refusals pass through the ledger.
    "sign-in",
    "oauth/authorize",
    "oauth/register",
    "oauth/token",
)


def _layout(settings: Settings) -> Layout:
    return Layout(settings, (*all_tools(), *PROMPTS, *_OPERATIONS))


def worker_metrics(settings: Settings) -> Metrics | None:
    return Metrics(_layout(settings)) if settings.metrics_address else None


@contextmanager
def metrics_listener(settings: Settings) -> Iterator[None]:
    """Workers must start inside this, as it makes the folder that they count in."""
    if not settings.metrics_address:
        yield
        return
    host, _, port = settings.metrics_address.rpartition(":")
    layout, registry = _layout(settings), CollectorRegistry()
    registry.register(_Calls(layout))
    registry.register(_Index(settings))
    try:
        server, _ = start_http_server(int(port), host.strip("[]"), registry)
    except OSError as error:
        raise SetupError(f"metrics_address: cannot listen on {settings.metrics_address}: {error.strerror}") from None
    shutil.rmtree(layout.folder, ignore_errors=True)  # left by a server that was killed
    layout.folder.mkdir(mode=0o700, parents=True)
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        shutil.rmtree(layout.folder, ignore_errors=True)


class _Calls(Collector):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def collect(self) -> Iterator[Metric]:
        layout, totals = self._layout, self._layout.totals()
        calls = CounterMetricFamily("foldergate_calls", "Requests answered", labels=["operation", "outcome"])
        latency = HistogramMetricFamily(
            "foldergate_call_duration_seconds", "From a request's arrival until it is recorded", labels=["operation"]
        )
        for name, outcomes in layout.calls.items():
            for outcome, slot in outcomes.items():
                calls.add_metric([name, outcome], totals[slot])
            counts = itertools.accumulate(totals[slot] for slot in layout.buckets[name])
            buckets = list(zip(map(floatToGoString, BUCKETS), counts, strict=True))
            latency.add_metric([name], buckets, totals[layout.seconds[name]])
        limited = CounterMetricFamily("foldergate_limited", "Requests refused by a limit", labels=["limit"])
        for limit, slot in layout.limits.items():
            limited.add_metric([limit], totals[slot])
        traffic = CounterMetricFamily("foldergate_body_bytes", "Request and response bodies", labels=["direction"])
        traffic.add_metric(["in"], totals[layout.bytes_in])
        traffic.add_metric(["out"], totals[layout.bytes_out])
        yield from (calls, latency, limited, traffic)
        yield CounterMetricFamily(
            "foldergate_not_recorded", "Requests refused because the audit trail failed", totals[layout.not_recorded]
        )


class _Index(Collector):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def collect(self) -> Iterator[Metric]:
        status = index_status(self._settings)
        state = GaugeMetricFamily("foldergate_index_state", "1 for the search index's state", labels=["state"])
        for name in ("building", "ready", "scanning"):
            state.add_metric([name], int(name == status.state))
        yield state
        yield GaugeMetricFamily("foldergate_index_files", "Files in the search index", status.files)
        yield GaugeMetricFamily("foldergate_index_bytes", "The search index's size on disk", status.size)
