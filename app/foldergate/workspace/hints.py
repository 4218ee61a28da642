"""What a caller may have meant by a path that is not there."""

import difflib
import heapq
import operator
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from itertools import islice

from foldergate.access.patterns import folded
from foldergate.access.policy import Access
from foldergate.disk.files import Stamp
from foldergate.disk.handles import FolderHandles
from foldergate.disk.walk import Category, scan
from foldergate.workspace.paths import show

_MOST_COMPARED = 100
# In a larger folder no likely name is looked for, so that a mistyped path never costs much.
_MOST_ENTRIES = 10_000
_RECOUNT_SECONDS = 60
_MOST_REMEMBERED = 32

_Entry = tuple[str, Category]
_Lister = Callable[[str], Generator[_Entry]]

# Each thread that lists a large folder slows all other calls, so hints take turns, unless one is stuck on its disk.
_hinting = threading.Lock()
# When a folder was found too large. That is kept for each caller, since what is hidden from them must not count.
_too_large_at: dict[tuple[Access, str], float] = {}
# For a large folder that is mostly hidden from a caller: the rest, for as long as the folder stays as it is.
_not_hidden: dict[tuple[Access, str, Stamp], list[_Entry]] = {}


def hint(path: str, access: Access, visible_in: _Lister) -> str:
    """The nearest visible path. It is made from listings alone, so it tells nothing that they do not."""
    with ExitStack() as turn:
        if _hinting.acquire(timeout=2):
            turn.callback(_hinting.release)
        return _nearest(path, lambda folder: _candidates(folder, access, visible_in))


def not_hidden(handles: FolderHandles, folder: str, access: Access, may_see: Callable[[str], bool]) -> Iterator[_Entry]:
    """The entries of a folder that pass `may_see`, which must give the same answers for the same `access`."""
    if not folder and handles.tree.has_named_roots:
        yield from scan(handles, folder)
        return
    stamp = Stamp.of(os.fstat(handles.open(folder)))
    if (known := _not_hidden.get((access, folder, stamp))) is not None:
        yield from known
        return
    is_settled, passed, hidden = stamp.is_settled(), [], 0
    for entry in scan(handles, folder):
        if may_see(entry[0]):
            passed.append(entry)
            yield entry
        else:
            hidden += 1
    if hidden > _MOST_ENTRIES and is_settled:
        if len(_not_hidden) >= _MOST_REMEMBERED:
            _not_hidden.clear()
        _not_hidden[access, folder, stamp] = passed


def _candidates(folder: str, access: Access, visible_in: _Lister) -> list[_Entry]:
    counted_at = _too_large_at.get((access, folder))
    if counted_at is not None and time.monotonic() - counted_at < _RECOUNT_SECONDS:
        return []
    with closing(visible_in(folder)) as visible:
        entries = list(islice(visible, _MOST_ENTRIES + 1))
    if len(entries) <= _MOST_ENTRIES:
        return sorted(entries)
    if len(_too_large_at) >= _MOST_REMEMBERED:
        _too_large_at.clear()
    _too_large_at[access, folder] = time.monotonic()
    return []


def _nearest(path: str, visible_in: Callable[[str], list[_Entry]]) -> str:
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
