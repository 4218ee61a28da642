"""compare_files: the words that differ between two files or versions."""

from pydantic import Field

from foldergate.catalog.render import fitted, same_call, with_footer
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.errors import Refusal
from foldergate.workspace.paths import show
from foldergate.workspace.results import Difference
from foldergate.workspace.view import View

PAGE_DIFFERENCES = 500
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class CompareFiles(Arguments):
    file_path: str = Field(description="The older file")
    other_path: str = Field(default="", description="The newer file; default: file_path now")
    version: str = Field(default="", description="Of file_path. With neither: the last edit")
    offset: int = Field(default=0, ge=0, le=10**9, description="To page")


@tool("Compare")
def compare_files(view: View, arguments: CompareFiles) -> str:
    """The words that differ between two files or versions of any format, by clause, page or cell."""
    path, version, offset = arguments.file_path, arguments.version, arguments.offset
    if not version and not arguments.other_path:
        version = _previous_version(view, path)
    with view.open(path, version) as old, view.open(arguments.other_path or path) as new:
        found = view.compare(old, new, offset, PAGE_DIFFERENCES)
    subject = f"{show(old.path)} version={found.old_version} to {show(new.path)} version={found.new_version}"
    if found.old_version == found.new_version:
        return f"{subject}: the files are identical."
    if not found.total:
        return f"{subject}: the same words. Spacing, formatting, pictures and formulas are not compared."
    header = f"{subject}: {counted(found.total, 'difference')}, as old line>new line, [-removed-], {{+added+}}"

    def render(count: int) -> str:
        lines, place = [header], ""
        for difference in found.differences[:count]:
            if difference.place != place:
                place = difference.place
                lines.append(f"## {place or '(outside any section)'}")
            lines.append(_line(difference))
        rest = found.total - offset - count
        if rest > 0:
            return with_footer(lines, [f"{rest:,} more: {same_call('compare_files', offset=offset + count)}"])
        return with_footer(lines, [] if count else [f"none from offset {offset}"])

    return fitted(view.max_result_bytes, len(found.differences), render)


def _previous_version(view: View, path: str) -> str:
    latest, *earlier = view.versions(path)
    for one in earlier:
        if one.version != latest.version:
            return one.version
    raise Refusal(
        "The history has no earlier version of this file. Give other_path to compare two files.", "no version"
    )


def _line(difference: Difference) -> str:
    text = "".join(_MARKS[kind].format(words) for kind, words in difference.pieces)
    return f"{difference.old_line}>{difference.new_line}\t{text}"
