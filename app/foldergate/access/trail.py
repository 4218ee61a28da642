"""Reading the audit trail: the filters, and the rows that pass them."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, RowMapping, Select, and_, exists, func, not_, or_, select

from foldergate import globs
from foldergate.access import path_index
from foldergate.access.kinds import LABELS, accesses_of
from foldergate.access.patterns import PathPatterns, folded
from foldergate.access.record import printable
from foldergate.access.story import LAST_ID, Story
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import Store
from foldergate.store.tables.audit import audit

Entry = dict[str, Any]

REFUSED = (Outcome.DENIED, Outcome.LIMITED, Outcome.UNAUTHORIZED)
_NOT_CALLS = ("account", "admin/", "console", "history ", "home", "oauth/", "sign-")
# A request of a client or for a file's page, as against a sign-in, a command, or the account page and the console.
IS_CALL = or_(audit.c.bytes_in > 0, and_(*(not_(audit.c.operation.startswith(start)) for start in _NOT_CALLS)))

_OUTCOME = audit.alias("outcome_row")
_IS_LAST_OF_ITS_CALL = or_(
    audit.c.outcome != Outcome.INTENT,
    ~exists().where(
        _OUTCOME.c.time == audit.c.time,  # which is indexed
        _OUTCOME.c.request_id == audit.c.request_id,
        _OUTCOME.c.outcome != Outcome.INTENT,
    ),
)
_SHOWN = {str(column.name).removesuffix("_name"): column.name for column in audit.c if column.name != "mac"}
_FIRST_WINDOW, _WIDEST_WINDOW = 200, 5000
_STORY_PAGE = 100


@dataclass(frozen=True)
class Filter:
    user: str | None = None
    path: str | None = None  # a path, a base name at any depth, or a pattern as in a rule
    file: str | None = None  # the exact path of the file whose story is wanted
    kind: str | None = None
    since: float | None = None
    until: float | None = None  # the first moment that is left out
    refused: bool = False
    calls_only: bool = False
    changes_once: bool = False  # leaves out an intent whose outcome is recorded, as `file` and `kind` do
    before_id: int | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in LABELS:
            raise Refusal(f"The kinds of access are {', '.join(LABELS)}.", "invalid filter")
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise Refusal("The period ends before it starts.", "invalid filter")
        if self.path:
            _patterns(self.path)


class Found(NamedTuple):
    entry: Entry
    # The places in the entry's paths of those that the filter asks about: all, if it asks nothing of paths.
    places: list[int]


class Stretch(NamedTuple):
    """What was found in some rows, which may be nothing."""

    found: list[Found]
    last_id: int


def start_of(text: str) -> float:
    """The start of a day such as 2026-03-31, or a time such as 2026-03-31T14:00, in UTC unless it names a zone."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2026-03-31") from None


def end_of(text: str) -> float:
    """As `start_of`, but a day lasts until the next one starts."""
    try:
        return datetime.combine(date.fromisoformat(text), time(), UTC).timestamp() + timedelta(days=1).total_seconds()
    except ValueError:
        return start_of(text)


def explanation(entry: Mapping[str, Any]) -> str:
    """The reason and the details of an entry, on one line."""
    details = [f"{name}={value}" for name, value in entry["details"].items() if value != entry["reason"]]
    return ", ".join(filter(None, [entry["reason"], *details]))


def find(store: Store, wanted: Filter, *, newest_first: bool = False) -> Iterator[Found]:
    """All the matching rows, however long that takes."""
    if wanted.file:
        path_index.catch_up(store, math.inf)
    for stretch in stretches(store, wanted, newest_first=newest_first):
        yield from stretch.found


def stretches(store: Store, wanted: Filter, *, newest_first: bool) -> Iterator[Stretch]:
    """Each takes little time, and no transaction stays open in between. For a story the index must have caught up."""
    query = _query(wanted).order_by(audit.c.id.desc() if newest_first else audit.c.id)
    first, last = _id_range(store, wanted)
    patterns = _patterns(wanted.path) if wanted.path else None
    story = Story(store, _exact(wanted.file)) if wanted.file else None

    def is_wanted(row_id: int, path: str, kind: str) -> bool:
        return (
            wanted.kind in (None, kind)
            and (patterns is None or patterns.covering(path) is not None)
            and (story is None or story.has(row_id, path))
        )

    if story:
        parts = _in_pages(story.row_ids(first, last, newest_first=newest_first))
    else:
        parts = _in_windows(first, last, newest_first)
    for in_part, last_id in parts:
        with store.read() as connection:
            rows = connection.execute(query.where(in_part)).mappings().all()
        found = (_found(row, is_wanted) for row in rows)
        yield Stretch([one for one in found if one.places or not (wanted.kind or patterns or story)], last_id)


def _found(row: RowMapping, is_wanted: Callable[[int, str, str], bool]) -> Found:
    paths, kinds, moves = accesses_of(row["paths"], row["access"], row["operation"], row["outcome"], row["reason"])
    entry = {name: row[column] for name, column in _SHOWN.items()}
    entry |= {"paths": paths, "access": kinds, "moves": moves, "details": orjson.loads(row["details"] or "{}")}
    return Found(entry, [place for place, path in enumerate(paths) if is_wanted(row["id"], path, kinds[place])])


def _query(wanted: Filter) -> Select[Any]:
    query = select(audit)
    if wanted.user is not None:
        query = query.where(audit.c.user_name == printable(wanted.user))
    # The sum keeps the database from choosing the index of times over that of row numbers.
    query = query.where(*_in_period(audit.c.time + 0, wanted))
    if wanted.refused:
        query = query.where(audit.c.outcome.in_(REFUSED))
    if wanted.calls_only:
        query = query.where(IS_CALL)
    if wanted.changes_once or wanted.file or wanted.kind:
        query = query.where(_IS_LAST_OF_ITS_CALL)
    return query


def _in_period(moment: ColumnElement[float], wanted: Filter) -> Iterator[ColumnElement[bool]]:
    if wanted.since is not None:
        yield moment >= wanted.since
    if wanted.until is not None:
        yield moment < wanted.until


def _id_range(store: Store, wanted: Filter) -> tuple[int, int]:
    """The first and last row that can match. Rows bear the time at which calls began, so those are not in order."""
    with store.read() as connection:
        if (period := list(_in_period(audit.c.time, wanted))) and not wanted.file:
            row_id = audit.c.id + 0  # here the index of times is the better one
            first, last = connection.execute(select(func.min(row_id), func.max(row_id)).where(*period)).one()
        else:
            first, last = (connection.scalar(select(end(audit.c.id))) for end in (func.min, func.max))
    return first or 1, min(last or 0, (wanted.before_id or LAST_ID) - 1)


def _in_pages(row_ids: Iterator[int]) -> Iterator[tuple[ColumnElement[bool], int]]:
    while page := list(itertools.islice(row_ids, _STORY_PAGE)):
        yield audit.c.id.in_(page), page[-1]


def _in_windows(first: int, last: int, newest_first: bool) -> Iterator[tuple[ColumnElement[bool], int]]:
    width = _FIRST_WINDOW
    while first <= last:
        if newest_first:
            edge = max(first, last - width)
            yield audit.c.id.between(edge, last), edge
            last = edge - 1
        else:
            edge = min(last, first + width)
            yield audit.c.id.between(first, edge), edge
            first = edge + 1
        width = min(4 * width, _WIDEST_WINDOW)


def _exact(path: str) -> str:
    return "/".join(name for name in printable(path).split("/") if name not in ("", ".")) or "."


def _patterns(text: str) -> PathPatterns:
    """The path that is spelled so, and what it matches as a pattern.

    Square brackets are far more often part of a name than a wildcard, so they are one only beside a * or a ?.
    """
    start, names = "" if "/" in text else "**/", printable(text).split("/")
    pattern = "/".join(name if "*" in name or "?" in name else name.replace("[", r"\[") for name in names)
    exact = "/".join(map(globs.escape, names))
    try:
        return PathPatterns([(start + exact, "path"), (start + pattern, "pattern")], folded)
    except ValueError as error:
        raise Refusal(f"{error}.", "invalid filter") from None
