"""edit_file: replaces exact text."""

from pydantic import Field

from foldergate.catalog.changes import with_changed_lines
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.results import Edit
from foldergate.workspace.view import View


class EditFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    old_text: str = Field(description="The exact text to replace, with its indentation and without line numbers")
    new_text: str = Field(description="What to put in its place, as typed")
    replace_all: bool = Field(default=False, description="Replace every occurrence, rather than require just one")
    dry_run: bool = Field(default=False, description="Show the lines as they would be, and write nothing")
    expected_version: str = Field(default="", description="Refuse if the file is no longer at this version")
    encoding: str = Field(default="", description="The encoding that you gave read_file, if any")
    track_changes: bool = Field(default=True, description="Word: make it a tracked change under your name")
    comment: str = Field(
        default="", description="Word: a note to attach. For a note alone, let new_text equal old_text"
    )


@tool("Edit a file", needs=("write",), destructive=True, idempotent=False)
def edit_file(view: View, arguments: EditFile) -> str:
    """Replace exact text in a text, Word or PowerPoint file, as read_file shows it; nothing else changes. A line
    added or removed there is a paragraph or table row. old_text must occur once, so include enough of the text around
    it, or set replace_all. The reply shows the changed lines. restore_file undoes an edit."""
    edit = Edit(
        arguments.old_text,
        arguments.new_text,
        replace_all=arguments.replace_all,
        dry_run=arguments.dry_run,
        expected_version=arguments.expected_version,
        encoding=arguments.encoding,
        track_changes=arguments.track_changes,
        comment=arguments.comment,
    )
    change = view.edit(arguments.file_path, edit)
    name = show(change.path)
    count = counted(change.replacements, "replacement") if change.replacements else "a comment"
    headline = f"Dry run: {count} in {name}, which is unchanged." if arguments.dry_run else f"Edited {name}: {count}."
    return with_changed_lines(headline, change, view.max_result_bytes)
