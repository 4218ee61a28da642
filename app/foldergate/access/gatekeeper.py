"""Policy, limits and audit for one process, and the chores that keep them current."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog

from foldergate.access import audit
from foldergate.access.caller import Caller
from foldergate.access.ledger import Ledger
from foldergate.access.limiter import Account, Limiter
from foldergate.access.policy import Access
from foldergate.access.record import CallRecord
from foldergate.access.reload import PolicySource
from foldergate.access.usage import Meter
from foldergate.store.database import Store, describe

log = structlog.get_logger()

HOUR = 3600


@dataclass(slots=True)
class Call:
    """An admitted request on its way through the catalog."""

    access: Access
    record: CallRecord
    account: Account
    # Set where the rules would allow the call but the token does not; HTTP turns it into a 403 challenge.
    needed_scopes: tuple[str, ...] = ()


class Gatekeeper:
    def __init__(self, policies: PolicySource, store: Store) -> None:
        self.policies = policies
        self.store = store
        self.meter = Meter(store)
        self.limiter = Limiter(self.meter)
        self.ledger = Ledger(store, self.meter)
        self._chores: list[tuple[float, Callable[[], object]]] = []
        if policies.settings.config_file:
            self.every(0.25, policies.poll)
        self.every(60, self._each_minute)
        self.every(HOUR, self._prune)

    def every(self, seconds: float, chore: Callable[[], object]) -> None:
        """Run `chore` at the start and then at intervals; in a thread unless it is a coroutine function."""
        self._chores.append((seconds, chore))

    async def admit(self, caller: Caller, record: CallRecord) -> Call:
        """Admit a request or raise OverLimit. Every admitted call must go to `settle`."""
        record.identify(caller)
        access = self.policies.current.access(caller)
        return Call(access, record, await self.limiter.admit(caller.user, access.limits))

    async def settle(self, call: Call) -> None:
        """Record the call, charge its bytes and free its slot. The answer may be sent only if this returns."""
        try:
            await self.ledger.commit(call.record, call.account)
        finally:
            call.account.running -= 1

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(_repeat(seconds, chore)) for seconds, chore in self._chores]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.ledger.close()

    async def _each_minute(self) -> None:
        self.limiter.forget_idle()
        await self.ledger.flush_repeats()

    def _prune(self) -> None:
        self.meter.forget_idle()
        if removed := audit.prune(self.store, time.time() - self.policies.settings.audit_retention_days * 24 * HOUR):
            log.info("audit trail pruned", rows=removed)


async def _repeat(seconds: float, chore: Callable[[], object]) -> None:
    while True:
        try:
            await (chore() if inspect.iscoroutinefunction(chore) else asyncio.to_thread(chore))
        except Exception as error:
            log.error("chore failed", chore=getattr(chore, "__name__", ""), problem=describe(error))
        await asyncio.sleep(seconds)
