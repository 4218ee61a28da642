"""search_files: the lines that match a pattern."""

import dataclasses

from pydantic import Field

from foldergate.catalog.render import fits, fitted, same_call, with_footer
from foldergate.catalog.search_pages import glob_advice, hit_entries, skipped_notes
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.errors import TimedOut
from foldergate.workspace.paths import show
from foldergate.workspace.results import Hit, Matches, Query, Scope, Skipped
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
    """Find the lines that match a regular expression, in code, text, documents, mail, archives and scans. Each hit
    has its line number and the function, class or page that holds it, so read_file can go straight there. It is fast
    on large trees: search rather than read files one by one. To look for files by name, use find_files."""
    scope = Scope(arguments.directory, arguments.file_glob, arguments.include_ignored, arguments.start_after)
    query = Query(**arguments.model_dump(include=set(Query._fields)))
    limit = min(arguments.max_results, MOST_RESULTS, _MOST_LINES // (2 * arguments.context_lines + 1))
    # One more than is shown tells whether there is a next page.
    outcome = view.search(scope, query, arguments.offset, limit + 1)
    if outcome.timed_out and outcome.last_done is None:
        advice = "Use a simpler pattern, or narrow it with directory or file_glob."
        if outcome.unopened:
            advice = f"{_unopened(outcome)}. Try again: what has been read is kept."
        raise TimedOut(f"The search ran out of time in its first files. {advice}")

    shown: list[Hit] = []

    def render(count: int) -> str:
        shown[:] = outcome.hits[:count]
        hits = shown[::-1] if arguments.from_end else shown  # what was found backwards is shown forwards
        if arguments.files_only:
            lines = [f"{counted(count, 'file')} with matches", *(show(hit.path) for hit in hits)]
        else:
            files = counted(len({hit.path for hit in hits}), "file")
            lines = [f"{counted(count, 'match', 'matches')} in {files}", *hit_entries(hits)]
        return with_footer(lines, _notes(arguments, outcome, count))

    page = fitted(view.max_result_bytes, min(len(outcome.hits), limit), render)
    if shown and not fits(page, view.max_result_bytes):
        hit, advice = shown[0], "\n[the rest does not fit: use read_file]"

        def with_characters(count: int) -> str:
            outcome.hits[0] = hit._replace(text=hit.text[:count] + advice, context=())
            return render(1)

        page = fitted(view.max_result_bytes, len(hit.text), with_characters)
    note = view.note_listed if arguments.files_only else view.note_shown
    note([hit.path for hit in shown])
    return page


def _unopened(outcome: Matches) -> str:
    documents = counted(outcome.unopened, "document")
    more = " or more" if outcome.may_be_more_unopened else ""
    return f"{documents}{more} {'remains' if documents == '1 document' else 'remain'} to be read for the first time"


def _notes(arguments: SearchFiles, outcome: Matches, shown: int) -> list[str]:
    skipped = outcome.skipped
    so_far = Skipped(gone=skipped.gone, unreadable=skipped.unreadable, has_ocr=skipped.has_ocr)
    if shown < len(outcome.hits):
        # Only up to the last hit shown, because how far the search has looked past it varies.
        last = outcome.hits[shown - 1].path.split("/")
        so_far.unreadable = [path for path in skipped.unreadable if (path.split("/") < last) != arguments.from_end]
        more = "more earlier matches" if arguments.from_end else "more matches"
        return [f"{more}: {same_call('search_files', offset=arguments.offset + shown)}", *skipped_notes(so_far)]
    if outcome.timed_out:
        offset = arguments.offset - outcome.passed
        rest = same_call("search_files", start_after=show(outcome.last_done or ""), offset=offset)
        so_far.scanned_pages, so_far.pictures = skipped.scanned_pages, skipped.pictures
        if outcome.unopened:
            return [f"ran out of time; {_unopened(outcome)}; for the rest: {rest}", *skipped_notes(so_far)]
        return [f"ran out of time; for the rest: {rest}, or a simpler pattern", *skipped_notes(so_far)]
    searched = counted(outcome.searched, "file")
    if arguments.start_after:
        searched = f"the files {'before' if arguments.from_end else 'after'} that path"
        skipped = dataclasses.replace(skipped, binary=0)  # only the index knows of those on the other side
    notes = [f"searched {searched}", *skipped_notes(skipped)]
    if not shown and outcome.passed:
        return [*notes, f"the offset is past the last of {counted(outcome.passed, 'result')}"]
    selected = (
        outcome.searched + skipped.binary + skipped.pictures + skipped.links + skipped.special + len(skipped.unreadable)
    )
    if arguments.file_glob and not selected and not arguments.start_after:
        notes.append(f"file_glob: {glob_advice(arguments.file_glob)}")
    if not shown and skipped.ignored:
        notes.append("include_ignored=true searches the ignored too")
    return notes
