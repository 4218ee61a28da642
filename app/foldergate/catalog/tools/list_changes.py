"""list_changes: what changed under a folder."""

from pydantic import Field

from foldergate.access.record import printable
from foldergate.catalog.render import fitted, same_call, with_footer
from foldergate.catalog.times import beyond_history, parse_since
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.amounts import show_time
from foldergate.workspace.paths import show
from foldergate.workspace.results import Event
from foldergate.workspace.view import View

PAGE_EVENTS = 100


class ListChanges(Arguments):
    directory: str = Field(default="", description="A folder or a file")
    since: str = Field(default="7d", description="2h, 7d or a UTC time")
    user: str = Field(default="", description='A name, or "me"')
    offset: int = Field(default=0, ge=0, description="To page")


@tool("List changes")
def list_changes(view: View, arguments: ListChanges) -> str:
    """What was changed, moved or deleted, by whom, newest first, with versions to read or compare."""
    since, offset = parse_since(arguments.since), arguments.offset
    user = view.caller.user if arguments.user == "me" else arguments.user
    found = view.changes(arguments.directory, since, user)
    lines = [_line(event) for event in found.events[offset : offset + PAGE_EVENTS]]
    shown: list[Event] = []

    def render(count: int) -> str:
        shown[:] = found.events[offset : offset + count]
        notes = []
        if (rest := len(found.events) - offset - count) > 0:
            notes.append(f"{rest:,} more: {same_call('list_changes', offset=offset + count)}")
        elif not lines:
            notes.append(f"no changes from offset {offset}" if offset else f"no changes since {show_time(since)}")
        if not found.is_whole:
            notes.append("ran out of time, so changes by other programs are missing: name a smaller directory")
        notes += beyond_history(since, view.settings.history.retention_days)
        return with_footer(lines[:count], notes)

    text = fitted(view.max_result_bytes, len(lines), render)
    view.note_listed(path for event in shown for path in (event.path, event.source, event.now_at) if path)
    return text


def _line(event: Event) -> str:
    when, name = show_time(event.time), show(event.path) + ("/" if event.kind == "folder" else "")
    if event.action == "modified":
        return f"{when} (author unknown) modified {name}"
    if event.action == "moved":
        name = f"{show(event.source)} to {name}" if event.source else f"in {name}"
    verb = "edited" if event.action == "replaced" else event.action
    words = [when, printable(event.user), verb, name]
    if event.kind == "file" and event.version:
        words.append(f"version={event.version}")
    if event.kind == "file" and event.action in ("replaced", "deleted"):
        words.append(f"(was {event.old_version})")
    if event.now_at:
        words.append(f"(now at {show(event.now_at)})")
    if event.operation.startswith(("copy", "restore", "undo", "history")):  # the verb alone would hide these
        words.append(f"(by {event.operation})")
    return " ".join(words)
