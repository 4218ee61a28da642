"""What a reply says of a change."""

from foldergate.catalog.render import fitted, next_call
from foldergate.workspace.amounts import show_size, show_time
from foldergate.workspace.paths import show
from foldergate.workspace.results import MOST_CHANGED_LINES, Change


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
