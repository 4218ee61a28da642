"""Running totals of the audit trail. Each row of the trail is read once, however often the chart is drawn."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Integer, Row, case, cast, func, literal_column, select

from foldergate.access.trail import IS_CALL, REFUSED
from foldergate.errors import Outcome
from foldergate.store.database import Store
from foldergate.store.tables.activity import activity, activity_mark
from foldergate.store.tables.audit import audit

MINUTE, HOUR, DAY = 60, 3600, 86_400
_KEPT_SECONDS = {MINUTE: 2 * HOUR, HOUR: 31 * DAY}
_BATCH = 50_000
_ROWS_A_STATEMENT = 500
_AMOUNTS = ("calls", "refused", "bytes")
_SUMS = [cast(func.sum(activity.c[name]), BigInteger).label(name) for name in _AMOUNTS]


def catch_up(store: Store, seconds: float) -> bool:
    """Add the trail's newest rows to the totals. False if some were still left after `seconds`."""
    deadline = time.monotonic() + seconds
    while not _add_batch(store):
        if time.monotonic() > deadline:
            return False
    return True


def over_time(store: Store, span: int, since: int) -> Sequence[Row[Any]]:
    query = select(activity.c.start, *_SUMS).where(activity.c.span == span, activity.c.start >= since)
    with store.read() as connection:
        return connection.execute(query.group_by(activity.c.start)).all()


def by_user(store: Store, span: int, since: int) -> Sequence[Row[Any]]:
    """Busiest first. Requests that proved no identity are under the empty name."""
    name = activity.c.user_name
    query = select(name, *_SUMS).where(activity.c.span == span, activity.c.start >= since)
    with store.read() as connection:
        return connection.execute(query.group_by(name).order_by(_SUMS[0].desc(), name)).all()


def _add_batch(store: Store) -> bool:
    """Whether that was the last. The counting is done outside the transaction, which calls would wait for."""
    now = time.time()
    minute = cast(audit.c.time, BigInteger) // literal_column(str(MINUTE), Integer)
    refused = case((audit.c.outcome.in_(REFUSED), audit.c.count), else_=0)
    sums = map(func.sum, (audit.c.count, refused, audit.c.bytes_in + audit.c.bytes_out))
    with store.read() as connection:
        mark = connection.execute(select(activity_mark.c.row_id)).scalar_one()
        first = connection.scalar(select(func.min(audit.c.id)).where(audit.c.id > mark))
        if first is None:
            return True
        newest = connection.execute(select(func.max(audit.c.id))).scalar_one()
        last = min(first + _BATCH, newest)
        # A change has two rows, its intent and its outcome.
        query = select(minute, audit.c.user_name, *sums).where(audit.c.id.between(first, last))
        found = connection.execute(
            query.where(IS_CALL, audit.c.outcome != Outcome.INTENT).group_by(minute, audit.c.user_name)
        ).all()

    totals: dict[tuple[int, int, str], Counter[str]] = {}
    for number, user, *amounts in found:
        for span, kept in _KEPT_SECONDS.items():
            if (start := number * MINUTE // span * span) >= now - kept:
                totals.setdefault((span, start, user), Counter()).update(
                    dict(zip(_AMOUNTS, map(int, amounts), strict=True))
                )

    insert = store.insert(activity)
    more = {name: activity.c[name] + insert.excluded[name] for name in _AMOUNTS}
    rows = [{"span": span, "start": start, "user_name": user, **sums} for (span, start, user), sums in totals.items()]
    with store.write(durable=False) as connection:
        move = activity_mark.update().where(activity_mark.c.row_id == mark).values(row_id=last)
        if not connection.execute(move).rowcount:
            return False  # another worker has counted these
        for at in range(0, len(rows), _ROWS_A_STATEMENT):  # single statements, for the reason that `audit.append` gives
            some = insert.values(rows[at : at + _ROWS_A_STATEMENT])
            connection.execute(some.on_conflict_do_update(index_elements=activity.primary_key, set_=more))
        for span, kept in _KEPT_SECONDS.items():
            connection.execute(activity.delete().where(activity.c.span == span, activity.c.start < now - kept))
    return bool(last == newest)
