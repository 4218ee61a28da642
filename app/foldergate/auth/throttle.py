"""Limits on attempts, counted in the store so that they hold across workers."""

import ipaddress
from typing import NamedTuple

from foldergate.access.limiter import OverLimit
from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth.tokens import hashed


class Throttle(NamedTuple):
    name: str
    budget: Budget

    def take(self, counter: UsageCounter, who: str) -> None:
        """Count one attempt, or raise OverLimit."""
        granted, used = counter.take(self.key(who), self.budget)
        if not granted:
            wait = (used.requests + 1 - self.budget.requests) / self.budget.request_rate
            raise OverLimit(self.name, self.budget.requests, wait)

    def key(self, who: str) -> str:
        # Hashed, since what is typed as a name is sometimes a password.
        return f"{self.name}:{hashed(who)[:32]}"


def network_of(address: str) -> str:
    """What counts as one sender: an IPv6 host usually has a whole /64 to choose addresses from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
