"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

from foldergate.web.visit import Visit

SIZE = 50
T = TypeVar("T")


def whole_number(visit: Visit, name: str) -> int | None:
    text = visit.query.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else None


class Paging:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.offset = whole_number(visit, "offset") or 0
        self.previous = visit.here_with(offset=max(0, self.offset - SIZE)) if self.offset else None
        self.next: str | None = None

    def cut(self, rows: Sequence[T]) -> Sequence[T]:
        """One page of `rows`, which start at `offset`. Any more than that mean that there is a next page."""
        if len(rows) > SIZE:
            self.next = self._visit.here_with(offset=self.offset + SIZE)
        return rows[:SIZE]
