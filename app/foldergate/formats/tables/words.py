"""Names, values and row numbers as SQL and the notes write them."""

import re
from collections.abc import Iterable

_MOST_RANGES = 6


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def excerpt(text: str, length: int = 40) -> str:
    text = re.sub(r"\s+", " ", text[: 4 * length]).strip()
    return text if len(text) <= length else f"{text[: length - 1]}…"


def listed(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(identifier(excerpt(name, 120)) for name in names[:most]) + more


class RowNumbers:
    """Any number of rows, added from the top down, of which a note names the first few."""

    def __init__(self, numbers: Iterable[int] = ()) -> None:
        self._count = 0
        self._ranges: list[list[int]] = []
        for number in numbers:
            self.add(number)

    def add(self, number: int) -> None:
        self._count += 1
        if self._ranges and self._ranges[-1][1] == number - 1:
            self._ranges[-1][1] = number
        elif len(self._ranges) < _MOST_RANGES:
            self._ranges.append([number, number])

    def __len__(self) -> int:
        return self._count

    def __str__(self) -> str:
        named = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in self._ranges)
        more = self._count - sum(last + 1 - first for first, last in self._ranges)
        return f"{'row' if self._count == 1 else 'rows'} {named}" + (f" and {more:,} more" if more else "")
