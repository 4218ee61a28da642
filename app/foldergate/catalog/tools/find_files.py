"""find_files: the files whose names match a glob."""

from contextlib import suppress

from pydantic import Field

from foldergate.catalog.render import fitted, same_call, with_footer
from foldergate.catalog.search_pages import glob_advice, skipped_notes
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.errors import TimedOut
from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry, Scope, Skipped
from foldergate.workspace.view import View

MOST_RESULTS = 5000


class FindFiles(Arguments):
    pattern: str = Field(min_length=1, description="Glob, as in *.py, *config*, src/**/test_*.{js,ts} or migrations/")
    directory: str = Field(default="", description="Folder to look in; empty for the whole tree")
    ignore_case: bool = Field(default=False, description="Match capital and small letters alike")
    newest_first: bool = Field(default=False, description="Sort by time of last change instead of by path")
    max_results: int = Field(default=200, ge=1, description="Most paths to give")
    offset: int = Field(default=0, ge=0, le=10**6, description="Paths to skip, to get the next page")
    start_after: str = Field(default="", description="Path to go on from, as named by a call that ran out of time")
    include_ignored: bool = Field(default=False, description="Also find what .gitignore hides")


@tool("Find files by name")
def find_files(view: View, arguments: FindFiles) -> str:
    """Find files by name or path, at any depth. A glob without a slash is matched against the whole file name, so put
    * around a part of one. To look inside files, use search_files."""
    offset, limit = arguments.offset, min(arguments.max_results, MOST_RESULTS)
    scope = Scope(
        arguments.directory, arguments.pattern, arguments.include_ignored, arguments.start_after, arguments.ignore_case
    )
    page = view.find(scope, offset, limit, newest_first=arguments.newest_first)
    paths = [show(entry.path) for entry in page.entries]
    left_out: list[Entry] = []

    def render(count: int) -> str:
        left_out[:] = page.entries[count:]
        notes = skipped_notes(Skipped(gone=page.skipped.gone))
        if count < len(paths):
            notes.insert(0, f"more files: {same_call('find_files', offset=offset + count)}")
        elif page.stopped_at is not None:
            rest = same_call("find_files", start_after=show(page.stopped_at), offset=max(0, offset - page.passed))
            notes.insert(0, f"ran out of time; for the rest: {rest}")
        else:
            start = f" from offset {offset}" if offset else ""
            notes = [counted(count, "file") + start, *skipped_notes(page.skipped)]
            if not count and not offset and not arguments.start_after:
                notes.append(
                    _case_advice(view, scope) or glob_advice(arguments.pattern, ignore_case=arguments.ignore_case)
                )
                if page.skipped.ignored:
                    notes.append("include_ignored=true looks at the ignored too")
        return with_footer(paths[:count], notes)

    text = fitted(view.max_result_bytes, min(len(paths), limit), render)
    view.note_left_out(entry.path for entry in left_out)
    return text


def _case_advice(view: View, scope: Scope) -> str:
    """For a glob that found nothing."""
    if not scope.ignore_case:
        with suppress(TimedOut):  # the answer is whole without it
            for entry in view.find(scope._replace(ignore_case=True), 0, 1).entries:
                return f"letter case matters: ignore_case=true finds {show(entry.path)}"
    return ""
