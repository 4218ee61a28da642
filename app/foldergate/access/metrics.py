"""Counts calls for Prometheus. Each worker counts into files of its own, which a scrape adds up."""

import time
from collections.abc import Sequence

from foldergate.access.record import CallRecord
from foldergate.config.policy import LimitSettings
from foldergate.errors import Outcome

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
_OTHER = "other"
_OUTCOMES: list[Outcome] = [outcome for outcome in Outcome if outcome is not Outcome.INTENT]
_LIMITS = (*(name for name in LimitSettings.model_fields if name != "overrides"), _OTHER)


class Metrics:
    """Every series exists from the start, so nothing that a caller sends can add one."""

    def __init__(self, operations: Sequence[str]) -> None:
        # Imported only now: the library chooses its multiprocess mode as it loads, by a variable set at start-up.
        from prometheus_client import Counter, Histogram

        calls = Counter("foldergate_calls", "Requests answered", ["operation", "outcome"])
        meaning = "From a request's arrival until it is recorded"
        durations = Histogram("foldergate_call_duration_seconds", meaning, ["operation"], buckets=_BUCKETS)
        limited = Counter("foldergate_limited", "Requests refused by a limit", ["limit"])
        traffic = Counter("foldergate_body_bytes", "Request and response bodies", ["direction"])
        self.not_recorded = Counter("foldergate_not_recorded", "Requests refused because the audit trail failed")
        self._durations = {name: durations.labels(name) for name in (*operations, _OTHER)}
        self._calls = {(name, end): calls.labels(name, end) for name in self._durations for end in _OUTCOMES}
        self._limited = {limit: limited.labels(limit) for limit in _LIMITS}
        self._bytes_in, self._bytes_out = traffic.labels("in"), traffic.labels("out")

    def count(self, record: CallRecord) -> None:
        name = record.operation if record.operation in self._durations else _OTHER
        self._calls[name, record.outcome].inc()
        self._durations[name].observe(max(0.0, time.time() - record.time))
        self._bytes_in.inc(record.bytes_in)
        self._bytes_out.inc(record.bytes_out)
        if limit := record.details.get("limit"):
            self._limited.get(limit, self._limited[_OTHER]).inc()
