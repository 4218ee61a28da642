"""Tells the users who keep the search helpers busy from those who ask now and then."""

import time

_FREE_SHARE = 0.25  # of one core, for as long as a user likes
_BURST_SECONDS = 0.5  # of work on top of that
_MOST_OWED_SECONDS = 10


class Shares:
    def __init__(self) -> None:
        self._paid_at: dict[str, float] = {}  # when each user's free share will have covered their work

    def charge(self, user: str, seconds: float) -> None:
        now = time.monotonic()
        paid_at = max(self._paid_at.get(user, now), now) + seconds / _FREE_SHARE
        self._paid_at[user] = min(paid_at, now + _MOST_OWED_SECONDS)

    def is_over(self, user: str) -> bool:
        return self._paid_at.get(user, 0) - time.monotonic() > _BURST_SECONDS / _FREE_SHARE

    def forget_the_paid(self) -> None:
        now = time.monotonic()
        self._paid_at = {user: paid_at for user, paid_at in self._paid_at.items() if paid_at > now}
