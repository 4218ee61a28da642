"""move_file: renames a file or a folder."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class MoveFile(Arguments):
    source_path: str = Field(description="The file or folder to move")
    destination_path: str = Field(description="Its whole new path, name included. Missing folders are made")
    allow_wider_access: bool = Field(
        default=False, description="Move even if people who are kept out now could then read it. Ask the user first"
    )


@tool("Move or rename", needs=("write", "delete"), destructive=True)
def move_file(view: View, arguments: MoveFile) -> str:
    """Move or rename a file or a folder. It never overwrites: the destination must not exist."""
    change = view.move(
        arguments.source_path, arguments.destination_path, allow_wider_access=arguments.allow_wider_access
    )
    version = f" version={change.version}" if change.version else ""
    return f"Moved {show(change.source)} to {show(change.path)}.{version}"
