"""restore_file: brings back an overwritten or deleted version."""

from pydantic import Field

from foldergate.catalog.changes import describe_restore
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.view import View


class RestoreFile(Arguments):
    file_path: str = Field(description="The file's present path, or the one that it had when it was deleted")
    version: str = Field(default="", description="Default: the one most recently replaced or deleted")
    expected_version: str = Field(default="", description="The present version; needed to discard changes by others")


@tool("Restore a file", needs=("write",), destructive=True, idempotent=False)
def restore_file(view: View, arguments: RestoreFile) -> str:
    """Undo an edit, an overwrite or a deletion by bringing back an earlier version of a file. What it replaces is kept
    too, so a second call without a version undoes the first. list_changes shows versions."""
    return describe_restore(view.restore(arguments.file_path, arguments.version, arguments.expected_version))
