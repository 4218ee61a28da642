"""The ids that `search` gives and `fetch` takes.

`docs/lease.pdf#L212-240` is a passage, and `docs/lease.pdf#L241` is all from that line on. A column may follow, as in
`#L1C50001`, where a line is too long for one result.
"""

import re
from typing import NamedTuple, Self

from foldergate.workspace.paths import show

_ID = re.compile(r"(.+)#L(\d{1,15})(?:-L?(\d{1,15}))?(?:C(\d{1,15}))?", re.DOTALL)


class PassageId(NamedTuple):
    path: str
    first: int = 1
    last: int | None = None
    column: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        """Any other text is a plain path."""
        if not (found := _ID.fullmatch(text)):
            return cls(text)
        path, first, last, column = found.groups()
        return cls(path, max(1, int(first)), int(last) if last else None, max(1, int(column or 1)))

    def __str__(self) -> str:
        last = "" if self.last is None else f"-{self.last}"
        column = f"C{self.column}" if self.column > 1 else ""
        return f"{show(self.path)}#L{self.first}{last}{column}"
