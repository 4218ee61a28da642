"""A file's story: the names that it has had, and in which rows of the audit trail it had each."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from foldergate.access import path_index
from foldergate.access.kinds import Accesses, accesses_of
from foldergate.access.patterns import folded
from foldergate.store.database import Store
from foldergate.store.tables.audit import audit, audit_paths

LAST_ID = 2**62


class _Moment(NamedTuple):
    row_id: int
    place: int = 0  # among the moves of one call


class _Move(NamedTuple):
    """Of a file, by itself or with a folder, as seen from one of the file's two names."""

    moment: _Moment
    is_away: bool
    other_name: str
    ends: tuple[str, str]  # as the row has them, which may be the folder's


class _Span(NamedTuple):
    name: str
    first: int
    last: int


class Story:
    """Of the file that has this path now, or that had it last. The index must have caught up."""

    def __init__(self, store: Store, path: str) -> None:
        self._store = store
        self._moves_by_name: dict[str, list[_Move]] = {}
        self._spans: list[_Span] = []
        self._own_moves: dict[int, set[str]] = {}  # the paths that moved it, by row
        self._trace_back(self._present_name(folded(path)))

    def row_ids(self, first: int, last: int, *, newest_first: bool) -> Iterator[int]:
        """The rows that may belong to it; `has` decides."""
        sources = [
            path_index.row_ids(
                self._store,
                path_index.key_of(span.name),
                max(first, span.first),
                min(last, span.last),
                newest_first=newest_first,
            )
            for span in self._spans
        ]
        moves = sorted((row_id for row_id in self._own_moves if first <= row_id <= last), reverse=newest_first)
        return (row_id for row_id, _ in itertools.groupby(heapq.merge(moves, *sources, reverse=newest_first)))

    def has(self, row_id: int, path: str) -> bool:
        """Whether `path` stood for the file in that row, or for a member of it, or for a folder that took it along."""
        name = folded(path)
        return name in self._own_moves.get(row_id, ()) or any(
            span.first <= row_id <= span.last and _is_within(name, span.name) for span in self._spans
        )

    def _present_name(self, name: str) -> str:
        moves = self._moves(name)
        if not any(move.is_away for move in moves):
            return name
        arrivals = [move.moment for move in moves if not move.is_away]
        # With no sign that the file was ever there, the first move of its folder is taken to have carried it.
        since = max([_Moment(self._last_use(name)), *arrivals])
        asked, has_left = name, False
        while move := next((move for move in self._moves(name) if move.is_away and move.moment >= since), None):
            if not has_left:
                self._spans.append(_Span(asked, move.moment.row_id + 1, LAST_ID))  # attempts at the old name
            name, since, has_left = move.other_name, _Moment(move.moment.row_id, move.moment.place + 1), True
        return name

    def _trace_back(self, present_name: str) -> None:
        waiting = [(present_name, _Moment(LAST_ID))]
        traced = set(waiting)
        while waiting:
            name, until = waiting.pop()
            first = 0
            for move in reversed([move for move in self._moves(name) if move.moment < until]):
                if move.is_away:  # what had the name until then is another file, with a story of its own
                    first = move.moment.row_id + 1
                    break
                self._own_moves.setdefault(move.moment.row_id, set()).update(move.ends)
                if (earlier := (move.other_name, move.moment)) not in traced:
                    traced.add(earlier)
                    waiting.append(earlier)
            self._spans.append(_Span(name, first, until.row_id))

    def _moves(self, name: str) -> list[_Move]:
        """Those that took a file of this name away or brought one, oldest first."""
        if name not in self._moves_by_name:
            keys = [path_index.move_key_of(path) for path in path_index.with_folders(name)]
            filed = select(audit_paths.c.row_id).where(audit_paths.c.key.in_(keys))
            with self._store.read() as connection:
                rows = connection.execute(path_index.COLUMNS.where(audit.c.id.in_(filed)).order_by(audit.c.id)).all()
            self._moves_by_name[name] = [
                move for row_id, *columns in rows for move in _moves_of(name, row_id, accesses_of(*columns))
            ]
        return self._moves_by_name[name]

    def _last_use(self, name: str) -> int:
        """The newest row which shows that a file had this name, or 0."""
        with self._store.read() as connection:
            for row_id in path_index.row_ids(self._store, path_index.key_of(name), 0, LAST_ID, newest_first=True):
                for _, *columns in connection.execute(path_index.COLUMNS.where(audit.c.id == row_id)).all():
                    paths, kinds, _ = accesses_of(*columns)
                    used = [path for path, kind in zip(paths, kinds, strict=True) if kind not in ("named", "denied")]
                    if any(_is_within(folded(path), name) for path in used):
                        return row_id
        return 0


def _moves_of(name: str, row_id: int, accesses: Accesses) -> Iterator[_Move]:
    for place, move in enumerate(accesses.moves):
        source, destination = ends = folded(move[0]), folded(move[1])
        if source == destination:  # only the letter case changed
            continue
        if _is_within(name, source):
            yield _Move(_Moment(row_id, place), True, destination + name.removeprefix(source), ends)
        elif _is_within(name, destination):
            yield _Move(_Moment(row_id, place), False, source + name.removeprefix(destination), ends)


def _is_within(name: str, top: str) -> bool:
    return name == top or name.startswith(f"{top}/")
