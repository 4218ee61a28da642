"""Policy, limits and audit for one process, and the chores that keep them current."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import structlog

from foldergate.access import audit, path_index
from foldergate.access.audit_writer import AuditWriter, NotRecorded
from foldergate.access.caller import Caller
from foldergate.access.limiter import Bucket, Limiter, OverLimit
from foldergate.access.policy import Access
from foldergate.access.record import CallRecord
from foldergate.access.reload import PolicySource
from foldergate.access.usage import UsageCounter
from foldergate.errors import Outcome
from foldergate.store.database import Store, describe

log = structlog.get_logger()

HOUR = 3600


@dataclass(slots=True)
class Call:
    """An admitted request on its way through the catalog."""

    access: Access
    record: CallRecord
    bucket: Bucket
    # Returns when the caller has hung up or has cancelled the request; by default, never.
    cancelled: Callable[[], Awaitable[object]] = field(default_factory=lambda: asyncio.Event().wait)
    # Set where the rules would allow the call but the token does not; HTTP turns it into a 403 challenge.
    needed_scopes: tuple[str, ...] = ()


class AccessControl:
    def __init__(self, policies: PolicySource, store: Store) -> None:
        self.policies = policies
        self.store = store
        self.counter = UsageCounter(store)
        self.limiter = Limiter(self.counter)
        self.audit_writer = AuditWriter(store, self.counter)
        self._chores: list[tuple[float, Callable[[], object]]] = []
        if policies.settings.config_file:
            self.every(0.25, policies.poll)
        self.every(60, self._each_minute)
        self.every(HOUR, self._prune)
        self.every(20, self._index_paths)

    def every(self, seconds: float, chore: Callable[[], object]) -> None:
        """Run `chore` at the start and then at intervals; in a thread unless it is a coroutine function."""
        self._chores.append((seconds, chore))

    @asynccontextmanager
    async def admitted(
        self, caller: Caller, record: CallRecord, cancelled: Callable[[], Awaitable[object]]
    ) -> AsyncIterator[Call]:
        """Admit a request or raise OverLimit; afterwards, record it and charge its bytes, or raise NotRecorded."""
        record.user, record.client = caller.user, caller.client
        access = self.policies.current.access(caller)
        try:
            bucket = await self.limiter.admit(caller.user, access.limits)
        except OverLimit as over:
            record.refuse(over)
            await self.audit_writer.write_refusal(record)
            raise
        try:
            yield Call(access, record, bucket, cancelled)
        except BaseException as error:
            if record.outcome == Outcome.OK:
                record.outcome, record.reason = Outcome.ERROR, f"interrupted: {type(error).__name__}"
            raise
        finally:
            try:
                await self.audit_writer.write(record, bucket)
            except NotRecorded:
                if not record.has_changed_files:  # its intent is recorded, and "try again" would repeat the change
                    raise
            finally:
                bucket.running -= 1

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(_repeat(seconds, chore)) for seconds, chore in self._chores]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.audit_writer.close()

    async def _each_minute(self) -> None:
        self.limiter.forget_idle()
        await self.audit_writer.flush_repeats()

    def _index_paths(self) -> None:
        path_index.catch_up(self.store, seconds=2)

    def _prune(self) -> None:
        self.counter.forget_idle()
        if removed := audit.prune(self.store, time.time() - self.policies.settings.audit_retention_days * 24 * HOUR):
            log.info("audit trail pruned", rows=removed)


async def _repeat(seconds: float, chore: Callable[[], object]) -> None:
    while True:
        try:
            await (chore() if inspect.iscoroutinefunction(chore) else asyncio.to_thread(chore))
        except Exception as error:
            log.error("chore failed", chore=getattr(chore, "__name__", ""), problem=describe(error))
        await asyncio.sleep(seconds)
