"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

from foldergate.web.context import RequestContext

SIZE = 50
T = TypeVar("T")


def whole_number(context: RequestContext, name: str) -> int | None:
    text = context.query.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else None


class Paging:
    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self.offset = whole_number(context, "offset") or 0
        self.previous = context.here_with(offset=max(0, self.offset - SIZE)) if self.offset else None
        self.next: str | None = None

    def cut(self, rows: Sequence[T]) -> Sequence[T]:
        """One page of `rows`, which start at `offset`. Any more than that mean that there is a next page."""
        if len(rows) > SIZE:
            self.next = self._context.here_with(offset=self.offset + SIZE)
        return rows[:SIZE]
