"""undo_changes: takes back the caller's own changes."""

from pydantic import Field

from foldergate.catalog.changes import describe_undo
from foldergate.catalog.render import next_call, same_call
from foldergate.catalog.times import beyond_history, exact_time, parse_since
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.view import View


class UndoChanges(Arguments):
    since: str = Field(description="15m, 2h or a UTC time")
    directory: str = Field(default="", description="Only this folder or file")
    dry_run: bool = Field(default=False, description="Only show the steps")


@tool("Undo changes", needs=("write",), destructive=True)
def undo_changes(view: View, arguments: UndoChanges) -> str:
    """Take back all your own edits, new files, moves and deletes since a time. Others' later work is kept."""
    since = parse_since(arguments.since)
    undo = view.undo(since, arguments.directory, dry_run=arguments.dry_run)
    remarks = beyond_history(since, view.settings.history.retention_days)
    if not undo.is_whole and arguments.dry_run:
        remarks.append("ran out of time, so earlier changes are missing")
    elif not undo.is_whole:
        remarks.append(f"ran out of time; to go on: {same_call('undo_changes', since=exact_time(since))}")
    redo = next_call("undo_changes", since=exact_time(undo.began))
    return describe_undo(undo, redo, remarks, view.max_result_bytes, dry_run=arguments.dry_run)
