"""outline_file: a file's definitions, headings or pages, with their line ranges."""

from pydantic import Field

from foldergate.catalog.render import fitted, next_call, with_footer
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.paths import show
from foldergate.workspace.view import View

_GAPS = "macros or syntax errors may hide some definitions: search_files finds any name"


class OutlineFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    depth: int | None = Field(default=None, ge=1, description="How many levels to show; all by default")
    offset: int = Field(default=0, ge=0, le=10**9, description="Entries to skip, to get the next page")


@tool("Outline a file")
def outline_file(view: View, arguments: OutlineFile) -> str:
    """List a source file's classes and functions, a Markdown or Word file's headings, or a document's pages, sheets,
    slides or cells, each with its line range. Call it on a long file, then read_file on the range that you need."""
    with view.open(arguments.file_path) as file:
        sections, may_have_gaps = file.outline()
    if not sections and not may_have_gaps:
        return f"{show(file.path)} has no definitions or headings. Use read_file."
    if arguments.depth:
        sections = [section for section in sections if section.depth < arguments.depth]
    rest = sections[arguments.offset :]
    if arguments.offset and not rest:
        return f"offset {arguments.offset} is past the end: the outline has {len(sections)} entries."
    lines = [f"{'  ' * s.depth}{s.first}-{s.last} {s.title}" for s in rest[: view.max_result_bytes]]

    def render(count: int) -> str:
        notes = [_GAPS] if may_have_gaps else []
        if count < len(rest):
            call = next_call("outline_file", depth=arguments.depth, offset=arguments.offset + count)
            notes.insert(0, f"{len(rest) - count} more entries: {call}")
        return with_footer(lines[:count], notes)

    return fitted(view.max_result_bytes, len(lines), render)
