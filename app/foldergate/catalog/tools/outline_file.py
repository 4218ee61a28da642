"""outline_file: a file's definitions, headings or pages, with their line ranges."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.content import outline_of
from foldergate.workspace.paths import show
from foldergate.workspace.view import View

_GAPS = "[macros or syntax errors may hide some definitions: search_files finds any name]"
_FOOTER_BYTES = 80 + len(_GAPS)


class OutlineFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    depth: int | None = Field(default=None, ge=1, description="How many levels to show; all by default")
    offset: int = Field(default=0, ge=0, le=10**9, description="Entries to skip, to get the next page")


@tool("Outline a file")
def outline_file(view: View, arguments: OutlineFile) -> str:
    """List a source file's classes and functions, a Markdown or Word file's headings, or a document's pages, sheets,
    slides or cells, each with its line range. Call it on a long file, then read_file on the range that you need."""
    with view.open(arguments.file_path) as file:
        sections, may_have_gaps = outline_of(view, file)
    if not sections and not may_have_gaps:
        return f"{show(file.path)} has no definitions or headings. Use read_file."
    if arguments.depth:
        sections = [section for section in sections if section.depth < arguments.depth]
    lines: list[str] = []
    room = view.max_result_bytes - _FOOTER_BYTES
    for index in range(arguments.offset, len(sections)):
        section = sections[index]
        line = f"{'  ' * section.depth}{section.first}-{section.last} {section.title}"
        room -= len(line.encode(errors="backslashreplace")) + 1
        if room < 0 and lines:
            depth = f"depth={arguments.depth}, " if arguments.depth else ""
            lines.append(f"[{len(sections) - index} more entries: outline_file({depth}offset={index})]")
            break
        lines.append(line)
    if arguments.offset and not lines:
        return f"offset {arguments.offset} is past the end: the outline has {len(sections)} entries."
    return "\n".join([*lines, _GAPS] if may_have_gaps else lines)
