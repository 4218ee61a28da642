"""What a reply says of a change."""

from foldergate.catalog.render import fitted, next_call, with_footer
from foldergate.counts import counted
from foldergate.workspace.amounts import show_size, show_time
from foldergate.workspace.paths import show
from foldergate.workspace.results import MOST_CHANGED_LINES, Change, Undo, Undone


def with_changed_lines(headline: str, change: Change, max_bytes: int) -> str:
    def render(count: int) -> str:
        lines = [f"{headline} {versions(change)}", *(f"{number}\t{line}" for number, line in change.lines[:count])]
        if count < len(change.lines):
            lines.append(f"[more lines: {next_call('read_file', start_line=change.lines[count][0])}]")
        lines += [f"[{remark}]" for remark in change.remarks]
        if change.has_other_names:
            lines.append("[the file has other hard links, which show the change too]")
        if change.guessed_encoding:
            lines.append(f"[the new text is stored as {change.guessed_encoding}]")
        return "\n".join(lines)

    return fitted(max_bytes, min(len(change.lines), MOST_CHANGED_LINES), render)


def versions(change: Change) -> str:
    return f"version={change.version}" + (f" (was {change.old_version})" if change.old_version else "")


def describe_restore(change: Change) -> str:
    name = show(change.path)
    if change.outcome == "unchanged":
        return f"{name} is at that version already. {versions(change)}"
    size = f" ({show_size(change.size)})" if change.kind == "file" else ""
    return (
        f"Restored the {change.kind} {name}{size} as it was until {show_time(change.restored_from)}. {versions(change)}"
    )


def describe_undo(undo: Undo, redo: str, remarks: list[str], max_bytes: int, *, dry_run: bool) -> str:
    """`redo` is the call or command that undoes it. What was left comes first, so that it is never cut off."""
    left = list(dict.fromkeys(_undone(step) for step in undo.steps if step.outcome == "left"))
    done = [_undone(step) for step in undo.steps if step.outcome != "left"]
    headline = f"{'Dry run: would undo' if dry_run else 'Undid'} {counted(len(done), 'change')}"
    if left:
        headline += f", and {'leave' if dry_run else 'left'} {len(left):,}"
    lines = left + done

    def render(count: int) -> str:
        notes = [f"{len(lines) - count:,} more lines"] if count < len(lines) else []
        if undo.unreadable:
            notes.append(f"left {counted(undo.unreadable, 'change')} where you can no longer read")
        notes += remarks
        if done and not dry_run:
            notes.append(f"to undo this: {redo}")
        return with_footer([f"{headline}." if lines else "Nothing to undo.", *lines[:count]], notes)

    return fitted(max_bytes, len(lines), render)


def _undone(step: Undone) -> str:
    name = show(step.path) + ("/" if step.kind == "folder" else "")
    version = f" version={step.version}" if step.kind == "file" else ""
    was = "edited" if step.was == "replaced" else step.was
    return {
        "removed": f"removed {name}",
        "restored": f"restored {name}{version}",
        "merged": f"restored {name}{version}, keeping the later changes by others",
        "moved": f"moved {name} back to {show(step.destination)}",
        "left": f"LEFT {name} as {was}: {step.cause}",
    }[step.outcome]
