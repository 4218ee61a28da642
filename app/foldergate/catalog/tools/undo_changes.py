"""undo_changes: takes back the caller's own changes."""

from pydantic import Field

from foldergate.catalog.changes import describe_undo
from foldergate.catalog.render import next_call
from foldergate.catalog.times import exact_time, parse_since
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.view import View


class UndoChanges(Arguments):
    since: str = Field(description="15m, 2h or a UTC time from list_changes")
    directory: str = Field(default="", description="Only this folder or file")
    dry_run: bool = Field(default=False, description="Only show the steps")


@tool("Undo changes", needs=("write",), destructive=True)
def undo_changes(view: View, arguments: UndoChanges) -> str:
    """Take back all your own edits, new files, moves and deletes since a time. Others' later work is kept."""
    undo = view.undo(parse_since(arguments.since), arguments.directory, dry_run=arguments.dry_run)
    redo = next_call("undo_changes", since=exact_time(undo.began))
    return describe_undo(undo, redo, view.max_result_bytes, dry_run=arguments.dry_run)
