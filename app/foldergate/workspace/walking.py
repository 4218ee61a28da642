"""Walks the folders that a caller can see, honouring `.gitignore` as git does."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from foldergate.disk.ignore import IgnoreRules
from foldergate.workspace.files import Entry
from foldergate.workspace.view import View


@dataclass
class Skipped:
    """What a walk left out. It counts only what the caller can see."""

    ignored: int = 0
    unreadable: int = 0


def breadth_first(view: View, top: str, depth: int, include_ignored: bool, skipped: Skipped) -> Iterator[Entry]:
    """The entries under `top`, level by level; in each folder, folders first. Links are not followed."""
    rules = IgnoreRules()
    names = top.split("/") if top and not include_ignored else []
    for count in range(len(names)):
        rules = _extended(view, rules, "/".join(names[:count]))
    folders = deque([(top, 1, rules)])
    while folders:
        folder, level, rules = folders.popleft()
        view.check_deadline()
        try:
            entries = view.entries(folder)
        except OSError:
            if folder == top:
                raise
            skipped.unreadable += 1
            continue
        if not include_ignored:
            rules = _extended(view, rules, folder)
        for entry in sorted(entries, key=lambda entry: entry.kind != "folder"):
            if rules.ignores(entry.path, entry.kind == "folder"):
                skipped.ignored += 1
                continue
            if entry.kind == "folder" and level < depth:
                folders.append((entry.path, level + 1, rules))
            yield entry


def _extended(view: View, rules: IgnoreRules, folder: str) -> IgnoreRules:
    with suppress(OSError), view.folder(folder) as handle:
        return rules.entering(folder, handle)
    return rules
