"""delete_file: removes a file, a link or an empty folder."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class DeleteFile(Arguments):
    file_path: str = Field(description="The file or empty folder to delete")


@tool("Delete a file", needs=("delete",), destructive=True)
def delete_file(view: View, arguments: DeleteFile) -> str:
    """Delete a file or an empty folder. A link is deleted itself, not its target. restore_file can bring it back."""
    change = view.delete(arguments.file_path)
    undo = f"restore_file can bring it back for {view.settings.history.retention_days:g} days"
    return f"Deleted the {change.kind} {show(change.path)}. {undo}. version={change.version}"
