"""search_files: the lines that match a pattern."""

from collections import Counter

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import order
from foldergate.disk.walk import Category
from foldergate.errors import TimedOut
from foldergate.globs import Glob
from foldergate.index.syntax import escaped, in_either_form
from foldergate.workspace.paths import readings, show
from foldergate.workspace.search.content import Outcome, search
from foldergate.workspace.search.pages import FOOTER_BYTES, counted, fitting, glob_advice, hit_page, same_call, skipped
from foldergate.workspace.search.scan import Query
from foldergate.workspace.search.selection import Selection
from foldergate.workspace.view import View

MOST_RESULTS = 2000
_MOST_LINES = 20_100  # hits and their context together; all are fetched before the page is cut to size


class SearchFiles(Arguments):
    pattern: str = Field(min_length=1, max_length=4096, description="Regular expression, in ripgrep's syntax")
    directory: str = Field(default="", description="Folder or single file to search; empty for the whole tree")
    file_glob: str = Field(default="", description="Only files that match, as in *.py, src/**/*.{js,ts} or !*.min.js")
    literal: bool = Field(default=False, description="Take the pattern as plain text")
    ignore_case: bool = Field(default=False, description="Match capital and small letters alike")
    context_lines: int = Field(default=0, ge=0, le=100, description="Lines to show before and after each match")
    files_only: bool = Field(default=False, description="List only the paths of the files that match")
    from_end: bool = Field(default=False, description="Give the last matches instead of the first, as for a log")
    max_results: int = Field(default=100, ge=1, description="Most matching lines (or files) to give")
    offset: int = Field(default=0, ge=0, le=10**6, description="Results to skip, to get the next page")
    start_after: str = Field(default="", description="Path to go on from, as named by a search that ran out of time")
    include_ignored: bool = Field(default=False, description="Also search what .gitignore hides")


@tool("Search file contents")
def search_files(view: View, arguments: SearchFiles) -> str:
    """Find the lines that match a regular expression, in code, text, PDF and Office files. Each hit has its line
    number and the function, class or page that holds it, so read_file can go straight there. It is fast on large
    trees: search rather than read files one by one. To look for files by name, use find_files."""
    top = view.find_entry(arguments.directory).path
    pattern = in_either_form(escaped(arguments.pattern) if arguments.literal else arguments.pattern)
    query = Query(
        "(?i)" * arguments.ignore_case + pattern, arguments.context_lines, arguments.files_only, arguments.from_end
    )
    glob = Glob(arguments.file_glob, top) if arguments.file_glob else None
    start_after = readings(arguments.start_after)[0] if arguments.start_after else None
    limit = min(arguments.max_results, MOST_RESULTS, _MOST_LINES // (2 * arguments.context_lines + 1))
    with FolderHandles(view.tree) as handles:
        selection = Selection(view, handles, top, glob, arguments.include_ignored)
        # One more than is shown tells whether there is a next page.
        outcome = search(view, selection, query, start_after, arguments.offset, limit + 1)
    if outcome.timed_out and outcome.last_done is None:
        raise TimedOut(
            "The search ran out of time in its first files. Try again if they are documents being opened for the first "
            "time; otherwise use a simpler pattern, or narrow it with directory or file_glob."
        )

    room = view.max_result_bytes - FOOTER_BYTES - len(show(outcome.last_done or "").encode()) * outcome.timed_out
    hits = outcome.hits[:limit]
    if arguments.files_only:
        entries = fitting((show(hit.path) for hit in hits), room)[:: -1 if arguments.from_end else 1]
        header = f"{counted(len(entries), 'file')} with matches"
    else:
        entries = hit_page(hits, room, arguments.from_end)
        files = len({hit.path for hit in hits[: len(entries)]})
        header = f"{counted(len(entries), 'match', 'matches')} in {counted(files, 'file')}"
    view.record.paths += dict.fromkeys(hit.path for hit in hits[: len(entries)])
    return "\n".join([header, *entries, f"[{'; '.join(_notes(arguments, outcome, len(entries)))}]"])


def _notes(arguments: SearchFiles, outcome: Outcome, shown: int) -> list[str]:
    gone = Counter({Category.GONE.value: outcome.counts[Category.GONE]})
    if shown < len(outcome.hits):
        # Only up to the last hit shown, because how far the search has looked past it varies.
        last = order(outcome.hits[shown - 1].path)
        passed = [path for path in outcome.unreadable if (order(path) < last) != arguments.from_end]
        more = f"more {'earlier ' * arguments.from_end}matches"
        return [f"{more}: {same_call('search_files', offset=arguments.offset + shown)}", *skipped(gone, passed)]
    if outcome.timed_out:
        rest = same_call(
            "search_files", start_after=show(outcome.last_done or ""), offset=arguments.offset - outcome.passed
        )
        return [f"ran out of time; for the rest: {rest}, or a simpler pattern", *skipped(gone, outcome.unreadable)]
    searched = counted(outcome.counts[Category.TEXT], "file")
    if arguments.start_after:
        searched = f"the files {'before' if arguments.from_end else 'after'} that path"
        del outcome.counts[Category.BINARY]  # only the index knows of those on the other side
    notes = [f"searched {searched}", *skipped(outcome.counts, outcome.unreadable)]
    if not shown and outcome.passed:
        return [*notes, f"the offset is past the last of {counted(outcome.passed, 'result')}"]
    selected = len(outcome.unreadable) + sum(count for kind, count in outcome.counts.items() if kind < Category.IGNORED)
    if arguments.file_glob and not selected and not arguments.start_after:
        notes.append(f"file_glob: {glob_advice(arguments.file_glob)}")
    if not shown and outcome.counts[Category.IGNORED]:
        notes.append("include_ignored=true searches the ignored too")
    return notes
