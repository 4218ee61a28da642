"""create_directory: makes a folder."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class CreateDirectory(Arguments):
    dir_path: str = Field(description="The new folder")


@tool("Make a folder", needs=("write",))
def create_directory(view: View, arguments: CreateDirectory) -> str:
    """Make an empty folder."""
    change = view.create_folder(arguments.dir_path)
    name = show(change.path)
    return f"Created the folder {name}." if change.outcome == "created" else f"The folder {name} exists already."
