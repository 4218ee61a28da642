"""outline_file: a file's definitions, headings or pages, with their line ranges."""

from typing import NamedTuple

from pydantic import Field

from foldergate.catalog.render import fits, fitted, next_call, with_footer
from foldergate.catalog.tables import pointer
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.view import View

_GAPS = "macros or syntax errors may hide some definitions: search_files finds any name"


class OutlineFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    depth: int | None = Field(default=None, ge=1, description="How many levels to show; by default, as many as fit")
    start_line: int | None = Field(default=None, ge=1, description="Only the entries within the one that starts here")
    offset: int = Field(default=0, ge=0, le=10**9, description="Entries to skip, to get the next page")


class _Entry(NamedTuple):
    depth: int
    text: str


@tool("Outline a file")
def outline_file(view: View, arguments: OutlineFile) -> str:
    """List a source file's classes and functions, a Markdown or Word file's headings, or a document's pages, sheets,
    slides or cells, each with its line range. Call it on a long file, then read_file on the range that you need."""
    with view.open(arguments.file_path) as file:
        if not file.is_document and (to_query := pointer(file.path, None)):
            return with_footer([f"{show(file.path)} is a table, so it has no outline."], to_query)
        sections, may_have_gaps = file.outline()
    if not sections and not may_have_gaps:
        return f"{show(file.path)} has no definitions or headings. Use read_file."
    if start := arguments.start_line:
        end = max((section.last for section in sections if section.first == start), default=0)
        sections = [section for section in sections if start <= section.first <= end]
        if not sections:
            return f"No entry of the outline starts at line {start}. Give the first number of one of its ranges."
    entries = [_Entry(s.depth - sections[0].depth, f"{s.first}-{s.last} {s.title}") for s in sections]
    notes = [_GAPS] if may_have_gaps else pointer(file.path, max(section.last for section in sections))
    depth = arguments.depth
    if depth is None and not arguments.offset:
        depth = _fitting_depth(entries, notes, view.max_result_bytes)
        if depth:
            notes.append(_deeper_note(entries, depth))
    return _page(_lines(entries, depth), arguments.model_copy(update={"depth": depth}), notes, view.max_result_bytes)


def _lines(entries: list[_Entry], depth: int | None) -> list[str]:
    return ["  " * entry.depth + entry.text for entry in entries if depth is None or entry.depth < depth]


def _fitting_depth(entries: list[_Entry], notes: list[str], max_bytes: int) -> int | None:
    """How many levels to show of an outline that is too long for one result; None for all of them."""
    if fits(with_footer(_lines(entries, None), notes), max_bytes):
        return None
    chosen = None
    for depth in range(1, max((entry.depth for entry in entries), default=0) + 1):
        lines = _lines(entries, depth)
        if not fits(with_footer(lines, [*notes, _deeper_note(entries, depth)]), max_bytes):
            return chosen or depth
        if len(lines) > 1:  # a title alone is no outline
            chosen = depth
    return chosen


def _deeper_note(entries: list[_Entry], depth: int) -> str:
    deeper = counted(sum(entry.depth >= depth for entry in entries), "deeper entry", "deeper entries")
    return f"{deeper} left out: outline_file(start_line=N) gives those within the entry that starts at line N"


def _page(lines: list[str], arguments: OutlineFile, notes: list[str], max_bytes: int) -> str:
    rest = lines[arguments.offset :]
    if arguments.offset and not rest:
        return f"offset {arguments.offset} is past the end: the outline has {len(lines)} entries."

    def render(count: int) -> str:
        if count == len(rest):
            return with_footer(rest, notes)
        offset = arguments.offset + count
        call = next_call("outline_file", depth=arguments.depth, start_line=arguments.start_line, offset=offset)
        return with_footer(rest[:count], [f"{len(rest) - count} more entries: {call}", *notes])

    return fitted(max_bytes, min(len(rest), max_bytes), render)
