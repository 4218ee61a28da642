"""Admits requests within a caller's limits.

A worker takes request credit from the store in small leases, so that a busy caller does not cost a transaction
a request. Credit is taken before it is spent, so the workers together never admit more than the budget.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field

from foldergate.access.usage import Budget, UsageCounter, Used
from foldergate.config.policy import Limits
from foldergate.config.values import MIB
from foldergate.errors import Outcome, Refusal

_LEASE_SECONDS = 1.0
_LARGEST_LEASE = 256
# With less than this left, every request asks the store, since another worker may just have used the rest.
_AMPLE_BYTES = 32 * MIB


class OverLimit(Refusal):
    outcome = Outcome.LIMITED

    def __init__(self, limit: str, value: int, wait: float) -> None:
        self.retry_after = max(1, math.ceil(wait))
        super().__init__(f"Over the limit {limit} ({value}). Try again in {self.retry_after} s.", limit)


@dataclass(slots=True)
class Bucket:
    """What this worker knows of the usage of one user or address."""

    key: str
    budget: Budget
    used: Used = field(default=Used(0, 0))
    used_at: float = 0
    running: int = 0
    credit: int = 0
    lease_size: int = 0
    lease_ends: float = 0
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    def learn(self, used: Used) -> None:
        self.used, self.used_at = used, time.monotonic()
        if self.budget.bytes - used.bytes < _AMPLE_BYTES:
            self.credit = self.lease_size = 0

    def left(self) -> Used:
        """The most that can be left now: other workers may have used some of it."""
        budget, elapsed = self.budget, time.monotonic() - self.used_at
        return Used(
            budget.requests - max(0, self.used.requests - elapsed * budget.request_rate),
            budget.bytes - max(0, self.used.bytes - elapsed * budget.byte_rate),
        )

    def spend_credit(self) -> bool:
        if self.credit and time.monotonic() < self.lease_ends:
            self.credit -= 1
            return True
        return False

    def refusal(self, request_limit: str) -> OverLimit:
        budget, left = self.budget, self.left()
        if left.bytes <= 0:
            return OverLimit("bytes_per_hour", budget.bytes, -left.bytes / budget.byte_rate)
        return OverLimit(request_limit, budget.requests, (1 - left.requests) / budget.request_rate)


class Limiter:
    def __init__(self, counter: UsageCounter) -> None:
        self._counter = counter
        self._buckets: dict[str, Bucket] = {}

    async def admit(self, user: str, limits: Limits) -> Bucket:
        """Admit one request or raise OverLimit. The caller lowers the bucket's `running` when the call is over."""
        bucket = self._bucket(f"user:{user}", Budget(limits.requests_per_minute, limits.bytes_per_hour))
        if bucket.running >= limits.concurrent_calls:
            raise OverLimit("concurrent_calls", limits.concurrent_calls, 1)
        bucket.running += 1
        try:
            if not bucket.spend_credit():
                await self._renew(bucket, "requests_per_minute")
        except BaseException:
            bucket.running -= 1
            raise
        return bucket

    async def admit_anonymous(self, address: str, per_minute: int) -> None:
        bucket = self._bucket(f"address:{address}", Budget(per_minute, 2 * _AMPLE_BYTES))
        if not bucket.spend_credit():
            await self._renew(bucket, "anonymous_requests_per_minute")

    def forget_idle(self) -> None:
        idle_since = time.monotonic() - 60
        for key, bucket in list(self._buckets.items()):
            if bucket.used_at < idle_since and not bucket.running:
                del self._buckets[key]

    def _bucket(self, key: str, budget: Budget) -> Bucket:
        bucket = self._buckets.get(key)
        if bucket is None:
            bucket = self._buckets[key] = Bucket(key, budget)
        elif bucket.budget != budget:
            bucket.budget, bucket.credit = budget, 0
        return bucket

    async def _renew(self, bucket: Bucket, request_limit: str) -> None:
        async with bucket.asking:
            if bucket.spend_credit():
                return
            left = bucket.left()
            if left.requests < 1 or left.bytes <= 0:
                raise bucket.refusal(request_limit)
            # A lease doubles while it is used up in time. It stays under a second's refill, so little is ever wasted.
            now = time.monotonic()
            wanted = 2 * bucket.lease_size if now < bucket.lease_ends else 1
            wanted = max(1, min(wanted, bucket.budget.requests // 100, _LARGEST_LEASE))
            granted, used = await asyncio.to_thread(self._counter.take, bucket.key, bucket.budget, wanted)
            bucket.credit, bucket.lease_size, bucket.lease_ends = max(0, granted - 1), granted, now + _LEASE_SECONDS
            bucket.learn(used)
            if not granted:
                raise bucket.refusal(request_limit)
