"""Results as text: a page that fits the size cap, and a footer that says what was left out and how to get it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from foldergate.disk.walk import Category
from foldergate.workspace.paths import show
from foldergate.workspace.search.scan import Hit

FOOTER_BYTES = 500
_MOST_NAMED = 3
_LONGEST_NAMED = 80


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def same_call(tool: str, **changes: str | int) -> str:
    arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in changes.items())
    return f"{tool}(same arguments, {arguments})"


def skipped(counts: Counter[int], unreadable: Sequence[str] = ()) -> list[str]:
    """The footer's note on what was passed over, if anything was."""
    parts = [f"{counts[Category.BINARY]:,} binary"] if counts[Category.BINARY] else []
    if counts[Category.IGNORED]:
        parts.append(f"{counts[Category.IGNORED]:,} ignored")
    for kind, name in (
        (Category.LINK, "link"),
        (Category.SPECIAL, "special file"),
        (Category.UNREADABLE, "unreadable folder"),
    ):
        if counts[kind]:
            parts.append(counted(counts[kind], name))
    if unreadable:
        names = [name for path in unreadable[:_MOST_NAMED] if len((name := show(path)).encode()) <= _LONGEST_NAMED]
        such_as = f" for {', '.join(names)}" if names else ""
        parts.append(f"{len(unreadable):,} unreadable (read_file tells why{such_as})")
    notes = [f"skipped {', '.join(parts)}"] if parts else []
    if counts[Category.GONE]:
        notes.append("files were moved or deleted during this call, so some may be missing: make it again")
    return notes


def glob_advice(glob: str) -> str:
    """For a glob that selected no file: the likeliest slip."""
    if re.search(r"(?<!\\)\[", glob):
        return r"[ starts a set of characters, so write \[ for one in a name"
    if "\\" in glob:
        return "folders are separated by /, and \\ escapes the next character"
    if "," in glob and "{" not in glob:
        return "alternatives go in braces, as in *.{js,ts}"
    if "*" not in glob:
        return "to match part of a name, put * around it; for a folder's files, put / after it"
    return "the glob matches no file, and letter case matters"


def fitting(entries: Iterable[str], room: int) -> list[str]:
    """As many entries as fit in `room` bytes, and at least one."""
    page: list[str] = []
    for entry in entries:
        room -= len(entry.encode()) + 1
        if room < 0 and page:
            break
        page.append(entry)
    return page


def hit_entries(hits: Sequence[Hit]) -> Iterator[str]:
    """The lines for each hit, with its file's path and its place where they differ from those of the hit before."""
    path, place, printed = None, None, 0
    for index, hit in enumerate(hits):
        lines = []
        if hit.path != path:
            path, place, printed = hit.path, None, 0
            lines.append(show(path))
        if hit.place != place:
            place = hit.place
            lines.append(f"@ {place or 'top level'}")
        following = hits[index + 1] if index + 1 < len(hits) else None
        stop = following.number if following and following.path == path else None
        for number, text in hit.context or [(hit.number, "")]:
            if number == hit.number:
                lines.append(f"{number}:{hit.text}")
            elif number > printed and (stop is None or number < stop):
                lines.append(f"{number}-{text}")
            else:
                continue
            printed = number
        yield "\n".join(lines)


def hit_page(hits: Sequence[Hit], room: int, backwards: bool) -> list[str]:
    """The entries for as many of the first hits as fit. Hits that were found backwards are shown forwards."""
    while True:
        entries = list(hit_entries(hits[::-1] if backwards else hits))
        count = len(fitting(entries[::-1] if backwards else entries, room))
        if count == len(hits):
            break
        hits = hits[:count]  # and again, because the hits at the cut now print their path or more context
    if len(hits) == 1 and len(entries[0].encode()) > room:
        bare = next(hit_entries([hits[0]._replace(context=())])).encode()
        return [bare[:room].decode(errors="ignore") + "\n[the rest does not fit: use read_file]"]
    return entries
