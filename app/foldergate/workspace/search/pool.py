"""Spreads batches of work over helper processes, so that one user's slow searches do not slow anybody else.

There are two lanes. Helpers in the first have the server's own priority. A user who is over their share is served
by the second, whose helpers let other work go first, and so is a batch that turns out to be slow. Slow batches of a
user who has more under way than there are cores get only the time that is left over.
"""

import os
import select
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from foldergate.errors import Refusal, TimedOut
from foldergate.workspace.search.process import Helper, Recipe, name_of
from foldergate.workspace.search.shares import Shares
from foldergate.workspace.search.source import Place

T = TypeVar("T")

CORES = min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_MOST_FOR_A_USER = CORES + 2
_MOST_IN_A_LANE = 3 * _MOST_FOR_A_USER
_MOST_AHEAD = 64  # batches that may be finished while an earlier one is not
_SLOW_BATCH_SECONDS = 0.5
_GRACE_SECONDS = 0.3  # past the deadline, for a job to hand over what it has
_LOOK_SECONDS = 0.1  # a deadline moves up when its caller goes away


class _Died(Refusal):
    def __init__(self) -> None:
        super().__init__("The search's process stopped. Try again, with less to search.", "helper died")


class Pool(Generic[T]):
    """Helpers that all run one job, `job(reader, *arguments)`. They are started when first needed."""

    def __init__(
        self, place: Place, job: Callable[..., T], chores: Callable[[], Iterator[None]] | None = None, niceness: int = 0
    ) -> None:
        self._recipe = Recipe(place, name_of(job), chores and name_of(chores), niceness)
        self._idle: list[Helper] = []  # the last used last
        self._busy: dict[Helper, str | None] = {}
        self._waiting: dict[object, str | None] = {}  # in the order of arrival
        self._shares = Shares()
        self._changed = threading.Condition()

    def map(
        self,
        batches: Iterator[tuple[Any, ...]],
        user: str | None,
        deadline: Callable[[], float],
        may_overlap: Callable[[], bool] = lambda: True,
    ) -> Generator[T, None, None]:
        """Each batch's result, in order. Unless `may_overlap()`, a batch is drawn only when all before it are used.

        Work for no user stays in the first lane. A batch whose helper dies is tried once more.
        """
        running: dict[Helper, tuple[int, tuple[Any, ...]]] = {}
        retried: set[int] = set()
        results: dict[int, T] = {}
        sent = given = 0
        batch = None

        def start(helper: Helper, number: int, arguments: tuple[Any, ...]) -> None:
            running[helper] = number, arguments
            helper.start(arguments, max(0, deadline() - time.monotonic()) + 2 * _GRACE_SECONDS)

        try:
            while True:
                while given in results:
                    yield results.pop(given)
                    given += 1
                while sent == given or (may_overlap() and sent - given < _MOST_AHEAD):
                    batch = batch or next(batches, None)
                    helper = batch and (self._spare(user, sent > 4) if running else self._take(user, deadline))
                    if not batch or not helper:
                        break
                    start(helper, sent, batch)
                    batch, sent = None, sent + 1
                if not running:
                    return
                helper = self._first_to_finish(list(running), user, deadline)
                number, arguments = running.pop(helper)
                try:
                    results[number] = self._result(helper)
                except _Died:
                    if number in retried:
                        raise
                    retried.add(number)
                    start(self._take(user, deadline), number, arguments)
        finally:
            for helper in running:
                threading.Thread(target=self._recover, args=[helper], name="search helper", daemon=True).start()

    def keep(self, count: int, idle_seconds: float) -> None:
        """End the helpers that have long been idle, but for `count` in each lane."""
        with self._changed:
            self._shares.forget_the_paid()
            for yielding in (False, True):
                lane = [helper for helper in self._idle if helper.is_yielding is yielding]
                for helper in lane[: max(0, len(lane) - count)]:
                    if time.monotonic() - helper.since > idle_seconds:
                        self._idle.remove(helper)
                        helper.end()

    def warm(self, *, yielding: bool) -> None:
        """Have a helper for each core in that lane."""
        with self._changed:
            while sum(helper.is_yielding is yielding for helper in (*self._idle, *self._busy)) < CORES:
                self._idle.insert(0, self._new(yielding))

    def close(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop().end()
            for helper in self._busy:
                helper.kill()

    def _new(self, yielding: bool) -> Helper:
        helper = Helper(self._recipe)
        if yielding:
            helper.make_yield()
        return helper

    def _must_yield(self, user: str | None) -> bool:
        return user is not None and self._shares.is_over(user)

    def _busy_in(self, yielding: bool) -> int:
        return sum(helper.is_yielding is yielding for helper in self._busy)

    def _busy_for(self, user: str | None) -> int:
        return list(self._busy.values()).count(user)

    def _take(self, user: str | None, deadline: Callable[[], float]) -> Helper:
        with self._changed:
            yielding = self._wait_for_room(user, deadline)
            # A user who has every core already leaves the last ready helper to others, or they would wait for a start.
            is_last = self._busy_for(user) >= CORES and sum(helper.is_ready() for helper in self._idle) == 1
            helper = self._new(yielding=True) if is_last else self._soonest(yielding)
            self._busy[helper] = user
        while not helper.is_ready(_LOOK_SECONDS):
            if time.monotonic() > deadline():
                self._release(helper)
                raise TimedOut("The call ran out of time before the search could start. Try again.")
        return helper

    def _soonest(self, yielding: bool) -> Helper:
        return (
            self._pop(yielding)
            or (None if yielding else self._pop(yielding=True))
            or self._pop(yielding, even_if_starting=True)
            or self._new(yielding)
        )

    def _wait_for_room(self, user: str | None, deadline: Callable[[], float]) -> bool:
        """Whether the room is in the second lane. A user's calls queue, so their long ones let a short one through."""
        self._waiting[ticket := object()] = user
        try:
            while (
                self._busy_in(yielding := self._must_yield(user)) >= _MOST_IN_A_LANE
                or self._busy_for(user) >= _MOST_FOR_A_USER
                or next(first for first, owner in self._waiting.items() if owner == user) is not ticket
            ):
                self._changed.wait(_LOOK_SECONDS)
                if time.monotonic() > deadline():
                    raise TimedOut("The call ran out of time while it waited for other searches. Try again shortly.")
            return yielding
        finally:
            del self._waiting[ticket]
            self._changed.notify_all()

    def _spare(self, user: str | None, worth_starting: bool) -> Helper | None:
        """One more helper for a search that has one, if a core is free and a helper is ready now."""
        with self._changed:
            yielding = self._must_yield(user)
            if (len(self._busy) if yielding else self._busy_in(yielding)) >= CORES:
                return None
            if helper := self._pop(yielding):
                self._busy[helper] = user
            elif worth_starting:
                self.warm(yielding=yielding)
            return helper

    def _pop(self, yielding: bool, *, even_if_starting: bool = False) -> Helper | None:
        for helper in self._idle[::-1]:
            if not helper.is_alive():
                self._idle.remove(helper)
                helper.end()
            elif helper.is_yielding is yielding and (even_if_starting or helper.is_ready()):
                self._idle.remove(helper)
                return helper
        return None

    def _first_to_finish(self, helpers: list[Helper], user: str | None, deadline: Callable[[], float]) -> Helper:
        by_handle = {helper.connection.fileno(): helper for helper in helpers}
        answers = select.poll()
        for handle in by_handle:
            answers.register(handle, select.POLLIN)
        while (now := time.monotonic()) < deadline() + _GRACE_SECONDS:
            for helper in helpers:
                if user is not None and now - helper.since > _SLOW_BATCH_SECONDS:
                    self._hold_back(helper, user)
            if ready := answers.poll(1000 * _LOOK_SECONDS):
                return by_handle[ready[0][0]]
        raise TimedOut

    def _hold_back(self, helper: Helper, user: str) -> None:
        """For a batch that has turned out to be slow."""
        with self._changed:
            if not helper.is_yielding:
                helper.make_yield()
                self._shares.charge(user, time.monotonic() - helper.since)
            if not helper.is_last_in_line and self._busy_for(user) > CORES:
                helper.make_last_in_line()

    def _result(self, helper: Helper) -> T:
        try:
            result: T | Refusal = helper.connection.recv()
        except (EOFError, OSError):
            self._release(helper, broken=True)
            raise _Died from None
        self._release(helper)
        if isinstance(result, Refusal):
            raise result
        return result

    def _recover(self, helper: Helper) -> None:
        """Its result is no longer wanted. If that comes soon, waiting is cheaper than starting another helper."""
        if helper.connection.poll(_GRACE_SECONDS):
            with suppress(Refusal):
                self._result(helper)
        else:
            self._release(helper, broken=True)

    def _release(self, helper: Helper, *, broken: bool = False) -> None:
        now = time.monotonic()
        broken = broken or helper.is_last_in_line  # it could keep the next search waiting for ever
        with self._changed:
            if (user := self._busy.pop(helper)) is not None:
                self._shares.charge(user, now - helper.since)
            helper.since = now
            if not broken:
                self._idle.append(helper)
            self._changed.notify_all()
        if broken:
            helper.end()
