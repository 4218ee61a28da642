"""The console's first page: calls and denials over time, and each user's usage against their limits."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Row, select
from starlette.responses import Response

from foldergate.access.caller import Caller
from foldergate.access.usage import Budget, Used
from foldergate.auth.users import groups_of
from foldergate.store.tables.identity import users
from foldergate.web.console import activity
from foldergate.web.console.activity import DAY, HOUR, MINUTE
from foldergate.web.console.paging import Paging
from foldergate.web.console.warnings import policy_warnings
from foldergate.web.context import RequestContext
from foldergate.web.rendering import moment
from foldergate.web.routing import page


class Period(NamedTuple):
    title: str
    bars: int
    step: int
    label_format: str


_PERIODS = {
    "1h": Period("Hour", 60, MINUTE, "%H:%M"),
    "24h": Period("Day", 24, HOUR, "%H:%M"),
    "7d": Period("Week", 28, 6 * HOUR, "%a %H:%M"),
    "30d": Period("Month", 30, DAY, "%b %d"),
}


@dataclass
class Bar:
    label: str
    calls: int = 0
    refused: int = 0


class Usage(NamedTuple):
    totals: Row[Any]
    budget: Budget
    used: Used


def _overview(context: RequestContext) -> Response:
    chosen = context.query.get("period", "")
    chosen = chosen if chosen in _PERIODS else "24h"
    period = _PERIODS[chosen]
    is_complete = activity.catch_up(context.store, seconds=1)
    span, since = min(period.step, HOUR), (int(time.time()) // period.step - period.bars + 1) * period.step

    bars = [Bar(moment(since + n * period.step).strftime(period.label_format)) for n in range(period.bars)]
    for row in activity.over_time(context.store, span, since):
        bar = bars[min((row.start - since) // period.step, period.bars - 1)]  # a replica's clock may be ahead
        bar.calls += row.calls
        bar.refused += row.refused
    everyone = activity.by_user(context.store, span, since)
    people, paging = [row for row in everyone if row.user_name], Paging(context)
    return context.render(
        "console/overview.html",
        warnings=policy_warnings(context),
        periods=_PERIODS,
        chosen=chosen,
        counted={"calls": "on", "from": f"{moment(since):%Y-%m-%dT%H:%M}"},
        is_complete=is_complete,
        bars=bars,
        top=_round_top(max(bar.calls for bar in bars)),
        everyone=everyone,
        people=len(people),
        strangers=next((row for row in everyone if not row.user_name), None),
        usage=_usage(context, paging.cut(people[paging.offset :])),
        paging=paging,
    )


def _round_top(most: int) -> int:
    """The top of the chart's scale: a round number whose half is a whole one."""
    unit = int(10 ** math.floor(math.log10(max(most, 1))))
    return next(top for top in (unit * n for n in (1, 2, 3, 4, 6, 8, 10)) if top >= most and top % 2 == 0)


def _usage(context: RequestContext, totals: Sequence[Row[Any]]) -> list[Usage]:
    with context.store.read() as connection:
        known = connection.execute(select(users).where(users.c.name.in_([row.user_name for row in totals])))
        groups = {user.name: groups_of(user) for user in known}
    found = []
    for row in totals:
        limits = context.policy.access(Caller(row.user_name, groups=groups.get(row.user_name))).limits
        budget = Budget(limits.requests_per_minute, limits.bytes_per_hour)
        # Taking nothing brings the amounts up to date, by the very sums that admit calls.
        _, used = context.web.control.counter.take(f"user:{row.user_name}", budget, 0)
        found.append(Usage(row, budget, used))
    return found


ROUTES = [page("GET", "/console", _overview, "console", "admin")]
