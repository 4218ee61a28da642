"""What a caller may have meant by a path that is not there."""

import difflib
import heapq
import operator
from collections.abc import Callable

from foldergate.access.patterns import folded
from foldergate.disk.walk import Category
from foldergate.workspace.paths import show

_MOST_COMPARED = 100

_Entry = tuple[str, Category]


def hint(path: str, visible_in: Callable[[str], list[_Entry]]) -> str:
    """The nearest visible path. It is made from listings alone, so it tells nothing that they do not."""
    nearest, kind = "", Category.FOLDER
    for name in path.split("/"):
        closest = _closest(visible_in(nearest), name) if kind is Category.FOLDER else None
        if closest is None:
            where = nearest if kind is Category.FOLDER else nearest.rpartition("/")[0]
            top = "" if where else "Paths start at the top of the served tree. "
            return f'{top}Use list_directory(dir_path="{show(where)}"), or find_files to look for it by name.'
        nearest, kind = closest
    return (
        "It is a link that leads to nothing that you can read." if nearest == path else f"Did you mean {show(nearest)}?"
    )


def _closest(entries: list[_Entry], name: str) -> _Entry | None:
    by_name = {entry[0].rpartition("/")[2]: entry for entry in entries}
    by_name = {folded(other): entry for other, entry in by_name.items()} | by_name
    if found := by_name.get(name) or by_name.get(folded(name)):
        return found
    wanted = folded(name[:255])

    def same_letters(other: str) -> int:
        return sum(map(operator.eq, wanted, other)) + sum(map(operator.eq, wanted[::-1], other[::-1]))

    # difflib is slow, and a slip of the hand leaves most letters in place, counted from one end or the other.
    likely = heapq.nlargest(_MOST_COMPARED, by_name, key=same_letters)
    close = difflib.get_close_matches(wanted, likely, n=1, cutoff=0.75)
    return by_name[close[0]] if close else None
