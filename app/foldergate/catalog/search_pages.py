"""The lines and notes of a page of search results."""

import re
from collections.abc import Iterator, Sequence

from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.results import Hit, Skipped

_MOST_NAMED = 3
_LONGEST_NAMED = 80


def skipped_notes(skipped: Skipped) -> list[str]:
    """The footer's notes on what was passed over, if anything was."""
    kinds = [
        (skipped.binary, "binary", "binary"),
        (skipped.ignored, "ignored", "ignored"),
        (skipped.links, "link", ""),
        (skipped.special, "special file", ""),
        (skipped.unreadable_folders, "unreadable folder", ""),
    ]
    parts = [counted(*kind) for kind in kinds if kind[0]]
    if skipped.unreadable:
        names = [name for name in map(show, skipped.unreadable[:_MOST_NAMED]) if len(name.encode()) <= _LONGEST_NAMED]
        such_as = f" for {', '.join(names)}" if names else ""
        parts.append(f"{len(skipped.unreadable):,} unreadable (read_file tells why{such_as})")
    notes = [f"skipped {', '.join(parts)}"] if parts else []
    scans = [(skipped.scanned_pages, "scanned page"), (skipped.pictures, "picture")]
    if unread := " and ".join(counted(*kind) for kind in scans if kind[0]):
        why = "OCR is still at work, so search again later" if skipped.has_ocr else "this server has no OCR"
        notes.append(f"could not read {unread}: {why}")
    if skipped.gone:
        notes.append("files were moved or deleted during this call, so some may be missing: make it again")
    return notes


def glob_advice(glob: str, *, ignore_case: bool = False) -> str:
    """For a glob that selected no file: the likeliest slip."""
    if re.search(r"(?<!\\)\[", glob):
        return r"[ starts a set of characters, so write \[ for one in a name"
    if "\\" in glob:
        return "folders are separated by /, and \\ escapes the next character"
    if "," in glob and "{" not in glob:
        return "alternatives go in braces, as in *.{js,ts}"
    if "*" not in glob:
        return "to match part of a name, put * around it; for a folder's files, put / after it"
    return "the glob matches no file" if ignore_case else "the glob matches no file, and letter case matters"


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
