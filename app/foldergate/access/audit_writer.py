"""Commits calls to the audit trail before they are answered: one transaction for all the calls in flight."""

import asyncio
import dataclasses
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
import structlog

from foldergate.access import audit
from foldergate.access.limiter import Bucket
from foldergate.access.metrics import Metrics
from foldergate.access.record import CallRecord, new_request_id
from foldergate.access.usage import Budget, UsageCounter, Used
from foldergate.store.database import Store, describe

log = structlog.get_logger()

_MOST_COUNTED = 1000
# A client that retries at once would otherwise keep the worker busy with refusals.
_FLOOD_PAUSE_SECONDS = 0.02
_IDLE_TURN_SECONDS = 20e-6
_LONGEST_GATHERING_SECONDS = 0.02


class NotRecorded(Exception):
    """The call is not in the audit trail, so it must not be answered."""


class _Entry(NamedTuple):
    row: dict[str, Any]
    bucket: Bucket | None
    recorded: asyncio.Future[None]


class AuditWriter:
    def __init__(self, store: Store, counter: UsageCounter) -> None:
        self._store = store
        self._counter = counter
        self.metrics: Metrics | None = None
        self._waiting: list[_Entry] = []
        self._writer: asyncio.Task[None] | None = None
        # A thread of its own, so that no pile of slow calls can keep answers waiting.
        self._thread = ThreadPoolExecutor(1, "audit_writer")
        self._repeats: dict[tuple[str, str, str], CallRecord] = {}

    async def write(self, record: CallRecord, bucket: Bucket | None = None) -> None:
        """Return once the call is in the trail and its bytes are charged to `bucket`, or raise NotRecorded."""
        await self._append(record, bucket)
        if self.metrics:
            self.metrics.count(record)

    def _append(self, record: CallRecord, bucket: Bucket | None = None) -> asyncio.Future[None]:
        entry = _Entry(record.row(), bucket, asyncio.get_running_loop().create_future())
        self._waiting.append(entry)
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_waiting())
        return entry.recorded

    async def write_refusal(self, record: CallRecord, message: str = "") -> None:
        """Record a refusal that may come in floods: the first at once, its repeats by `flush_repeats`.

        `message` goes into the first one's details. It does not tell repeats apart, as the sender chooses it.
        """
        if len(self._repeats) >= _MOST_COUNTED and not record.user:
            record.address = "many"
        key = (record.user or record.address, record.outcome, record.reason)
        if repeats := self._repeats.get(key):
            repeats.count += 1
            if self.metrics:
                self.metrics.count(record)
            await asyncio.sleep(_FLOOD_PAUSE_SECONDS)
            return
        self._repeats[key] = dataclasses.replace(record, count=0, paths=[])
        if message:
            record.details = record.details | {"message": message}
        await self.write(record)

    async def flush_repeats(self) -> None:
        """Write one counted row for each refusal that was repeated since the last time."""
        repeated = {key: record for key, record in self._repeats.items() if record.count}
        self._repeats = {key: dataclasses.replace(record, count=0) for key, record in repeated.items()}
        rows = [
            dataclasses.replace(record, request_id=new_request_id(), time=time.time()) for record in repeated.values()
        ]
        await asyncio.gather(*map(self._append, rows), return_exceptions=True)

    async def close(self) -> None:
        await self.flush_repeats()
        if self._writer is not None:
            await self._writer
        self._thread.shutdown()

    async def _write_waiting(self) -> None:
        try:
            while self._waiting:
                await _loop_is_idle()
                batch, self._waiting = self._waiting, []
                await self._write_batch(batch)
        finally:
            self._writer = None

    async def _write_batch(self, batch: list[_Entry]) -> None:
        buckets: dict[str, Bucket] = {}
        charges: dict[tuple[str, Budget], int] = {}
        for row, bucket, _ in batch:
            if bucket is not None:
                buckets[bucket.key] = bucket
                payer = (bucket.key, bucket.budget)
                charges[payer] = charges.get(payer, 0) + row["bytes_in"] + row["bytes_out"]
        rows = [entry.row for entry in batch]
        problem = None
        try:
            totals = await asyncio.get_running_loop().run_in_executor(self._thread, self._write, rows, charges)
        except Exception as error:
            problem = describe(error)
            if self.metrics:
                self.metrics.not_recorded.inc(len(batch))
        else:
            for key, used in totals.items():
                buckets[key].learn(used)
        for row, _, recorded in batch:
            _log_call(row, problem)
            if recorded.cancelled():
                continue
            if problem is None:
                recorded.set_result(None)
            else:
                recorded.set_exception(NotRecorded())

    def _write(self, rows: Sequence[Mapping[str, Any]], charges: dict[tuple[str, Budget], int]) -> dict[str, Used]:
        with self._store.write_quickly() as connection:
            audit.append(self._store, connection, rows)
            return {
                key: self._counter.add(connection, key, budget, size=size) for (key, budget), size in charges.items()
            }


async def _loop_is_idle() -> None:
    """Let the calls that are under way join the batch.

    A transaction that runs beside them would cost both sides more, in handing the interpreter's lock to and fro,
    than it takes alone. An idle loop goes round in microseconds, so a lone call does not wait.
    """
    started = now = time.perf_counter()
    quiet_turns = 0
    while quiet_turns < 2 and now - started < _LONGEST_GATHERING_SECONDS:
        before = now
        await asyncio.sleep(0)
        now = time.perf_counter()
        quiet_turns = quiet_turns + 1 if now - before < _IDLE_TURN_SECONDS else 0


def _log_call(row: dict[str, Any], problem: str | None) -> None:
    fields = {key: value for key, value in row.items() if value != ""}
    del fields["time"]
    fields["user"] = fields.pop("user_name", None)
    if "paths" in fields:
        fields["paths"] = fields["paths"].split("\n")
    if "details" in fields:
        fields["details"] = orjson.loads(fields["details"])
    with suppress(OSError):  # a full or closed log must not hold back the answers
        if problem is None:
            log.info("call", **fields)
        else:
            log.error("call not recorded, so not answered", problem=problem, **fields)
