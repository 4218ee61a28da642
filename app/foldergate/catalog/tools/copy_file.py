"""copy_file: copies a file or a folder."""

from pathlib import PurePosixPath

from pydantic import Field

from foldergate.catalog.links import link_to
from foldergate.catalog.render import with_footer
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.workspace.amounts import show_size
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class CopyFile(Arguments):
    source_path: str = Field(description="What to copy. pack.zip/ unpacks")
    destination_path: str = Field(description="The copy's whole path")
    allow_wider_access: bool = Field(default=False, description="As in move_file")


@tool("Copy", needs=("write",))
def copy_file(view: View, arguments: CopyFile) -> str:
    """Copy a file or folder, also out of a mail or ZIP. It never overwrites."""
    copy = view.copy(arguments.source_path, arguments.destination_path, allow_wider_access=arguments.allow_wider_access)
    amount = show_size(copy.size) if copy.kind == "file" else f"{counted(copy.files, 'file')}, {show_size(copy.size)}"
    version = f" version={copy.version}" if copy.version else ""
    notes = []
    if copy.left_out:
        notes.append(f"left out {counted(copy.left_out, 'link or special file', 'links or special files')}")
    if copy.kind == "file" and PurePosixPath(copy.source.lower()).suffix != PurePosixPath(copy.path.lower()).suffix:
        notes.append("the name has another ending, but the content was not converted")
    headline = f"Copied {show(copy.source)} to {show(copy.path)} ({amount}).{version}"
    return with_footer([headline, link_to(view, copy.path)], notes)
