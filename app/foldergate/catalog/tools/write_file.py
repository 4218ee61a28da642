"""write_file: a new file, or all of an existing one."""

from pydantic import Field

from foldergate.catalog.changes import with_changed_lines
from foldergate.catalog.links import link_to
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.amounts import show_size
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class WriteFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree. Missing folders are made")
    content: str = Field(description="The whole text of the file. Markdown for a .docx, CSV for an .xlsx")
    expected_version: str = Field(default="", description="The version that read_file showed. Needed to overwrite")


@tool("Write a file", needs=("write",), destructive=True)
def write_file(view: View, arguments: WriteFile) -> str:
    """Create a text, Word or Excel file, or overwrite a text file that you have read. To change part of a file, use
    edit_file. An overwritten file keeps its encoding and line ends, and restore_file undoes it."""
    change = view.write(arguments.file_path, arguments.content, arguments.expected_version)
    name = show(change.path)
    if change.outcome == "created":
        headline = f"Created {name} ({show_size(change.size)}). version={change.version}"
        return "\n".join([headline, link_to(view, change.path), *(f"[{remark}]" for remark in change.remarks)])
    if change.outcome == "unchanged":
        note = "\n[a file keeps its line ends and encoding: to convert them, delete it and write it anew]"
        return f"{name} already has this text. version={change.version}" + (note if change.kept_form else "")
    return with_changed_lines(f"Overwrote {name}.", change, view.max_result_bytes)
