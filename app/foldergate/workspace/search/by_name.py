"""A search by name."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

from foldergate.disk.walk import is_gone
from foldergate.errors import TimedOut
from foldergate.workspace.call import FileCall
from foldergate.workspace.results import Entry, Page, Scope, Skipped
from foldergate.workspace.search.selection import Selection


def find(call: FileCall, scope: Scope, offset: int, limit: int, *, newest_first: bool) -> Page:
    """Up to `limit` files after the first `offset`, and one more. At the deadline it gives what it has."""
    found: list[str] = []
    skipped, stopped_at = Skipped(), None
    with call.folder_handles() as handles:
        selection = Selection(call, handles, scope, skipped)
        try:
            paths: Iterable[str] = (task[0] for task in selection.files(None))
            if newest_first:
                paths = [path for _, path in heapq.nsmallest(offset + limit + 1, _by_age(call, paths))]
            found.extend(islice(paths, offset + limit + 1))
            if len(found) <= offset + limit:
                selection.count_the_rest()
        except TimedOut:
            stopped_at = selection.walked_to() or (found[-1] if found else None)
            if newest_first or stopped_at is None:
                raise TimedOut("The call ran out of time. Look in a smaller directory.") from None
    return Page([Entry(path, "file") for path in found[offset:]], skipped, stopped_at, min(offset, len(found)))


def _by_age(call: FileCall, paths: Iterable[str]) -> Iterator[tuple[int, str]]:
    with call.folder_handles() as handles:
        for path in paths:
            call.check_deadline()
            try:
                yield -handles.status(path).st_mtime_ns, path
            except OSError as error:
                if not is_gone(error):  # a folder can let its names be listed and no more
                    yield 0, path
