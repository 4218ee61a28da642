"""find_files: the files whose names match a glob."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.disk.handles import FolderHandles
from foldergate.disk.walk import Category, is_gone
from foldergate.errors import TimedOut
from foldergate.globs import Glob
from foldergate.workspace.paths import show
from foldergate.workspace.search.pages import FOOTER_BYTES, counted, fitting, glob_advice, same_call, skipped
from foldergate.workspace.search.selection import Selection
from foldergate.workspace.view import View

MOST_RESULTS = 5000


class FindFiles(Arguments):
    pattern: str = Field(min_length=1, description="Glob, as in *.py, *config*, src/**/test_*.{js,ts} or migrations/")
    directory: str = Field(default="", description="Folder to look in; empty for the whole tree")
    newest_first: bool = Field(default=False, description="Sort by time of last change instead of by path")
    max_results: int = Field(default=200, ge=1, description="Most paths to give")
    offset: int = Field(default=0, ge=0, le=10**6, description="Paths to skip, to get the next page")
    include_ignored: bool = Field(default=False, description="Also find what .gitignore hides")


@tool("Find files by name")
def find_files(view: View, arguments: FindFiles) -> str:
    """Find files by name or path, at any depth. A glob without a slash is matched against the whole file name, so put
    * around a part of one. To look inside files, use search_files."""
    top = view.find_entry(arguments.directory).path
    offset, limit = arguments.offset, min(arguments.max_results, MOST_RESULTS)
    found: list[str] = []
    with FolderHandles(view.tree) as handles:
        selection = Selection(view, handles, top, Glob(arguments.pattern, top), arguments.include_ignored)
        try:
            paths: Iterable[str] = (task[0] for task in selection.files(None))
            if arguments.newest_first:
                paths = [path for _, path in heapq.nsmallest(offset + limit + 1, _by_age(view, paths))]
            found.extend(islice(paths, offset, offset + limit + 1))
            timed_out = False
        except TimedOut:
            if not found:
                raise TimedOut("The call ran out of time. Look in a smaller directory.") from None
            timed_out = True

    page = fitting(map(show, found[:limit]), view.max_result_bytes - FOOTER_BYTES)
    if len(page) < len(found):
        notes = [f"more files: {same_call('find_files', offset=offset + len(page))}"]
    elif timed_out:
        notes = [f"ran out of time after {show(found[-1])[-200:]}: call find_files on each later folder as directory"]
    else:
        others = selection.others()
        notes = [counted(len(page), "file") + f" from offset {offset}" * bool(offset), *skipped(others)]
        if not page and not offset:
            notes.append(glob_advice(arguments.pattern))
            if others[Category.IGNORED]:
                notes.append("include_ignored=true looks at the ignored too")
    return "\n".join([*page, f"[{'; '.join(notes)}]"])


def _by_age(view: View, paths: Iterable[str]) -> Iterator[tuple[int, str]]:
    with FolderHandles(view.tree) as handles:
        for path in paths:
            view.check_deadline()
            try:
                yield -handles.status(path).st_mtime_ns, path
            except OSError as error:
                if not is_gone(error):  # a folder can let its names be listed and no more
                    yield 0, path
