"""Finds the text that an edit names, exactly; and where it is not there, what the caller probably meant."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from foldergate.access.patterns import plain
from foldergate.errors import Refusal
from foldergate.workspace.changes.excerpts import touched_lines
from foldergate.workspace.reading import after_lines

MOST_REPLACEMENTS = 100_000
_MOST_LISTED = 20
_NUMBERED = re.compile(r" *(\d{1,12})\t")
_LOOK_ALIKES = {" ": "", "\t": "", "\r": "", "‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-"}


def as_stored(text: str, old: str, new: str) -> tuple[str, str]:
    """`old` and `new` in the Unicode form in which `text` holds `old`. No reader can tell é from e and an accent."""
    if not old.isascii() and old not in text:
        for form in "NFD", "NFC":
            if (stored := unicodedata.normalize(form, old)) in text:
                return stored, unicodedata.normalize(form, new)
    return old, new


def places(text: str, old: str, *, replace_all: bool) -> list[int]:
    """Where `old` starts. Without `replace_all` it may be there only once, overlaps included."""
    if replace_all:
        found = list(itertools.islice(_starts(text, old, len(old)), MOST_REPLACEMENTS + 1))
        if len(found) > MOST_REPLACEMENTS:
            raise Refusal(f"old_text occurs over {MOST_REPLACEMENTS} times. Nothing was written.", "too many matches")
        return found
    found = list(itertools.islice(_starts(text, old, 1), _MOST_LISTED + 1))
    if len(found) > 1:
        gaps = (text.count("\n", start, end) for start, end in itertools.pairwise([0, *found[:_MOST_LISTED]]))
        lines = [str(count + 1) for count in dict.fromkeys(itertools.accumulate(gaps))]
        count, more = (f"over {_MOST_LISTED}", " and on") if len(found) > _MOST_LISTED else (len(found), "")
        raise Refusal(
            f"old_text occurs {count} times, at line{'s' * (len(lines) > 1)} {', '.join(lines)}{more}. Nothing was "
            "written. Add the text around it until it is unique, or set replace_all=true.",
            "old_text is ambiguous",
        )
    return found


def not_found(text: str, old: str, new: str) -> Refusal:
    return Refusal(f"old_text is not in the file. Nothing was written. {_hint(text, old, new)}", "no match")


def pasted_numbers(parameter: str) -> Refusal:
    return Refusal(
        f"{parameter} has read_file's line numbers in it, so nothing was written. Leave out each number and its tab.",
        "line numbers pasted",
    )


def is_numbered_for(new: str, text: str, at: int) -> bool:
    """Whether `new` carries the numbers that read_file gives the lines of `text` from `at` on."""
    numbered = _NUMBERED.match(new)
    return (
        numbered is not None
        and int(numbered[1]) == text.count("\n", 0, at) + 1
        and not _NUMBERED.match(text, text.rfind("\n", 0, at) + 1)  # a table may number its rows itself
        and bool(_without_numbers(new))
    )


def is_numbered_copy(new: str, text: str) -> bool:
    """Whether `new` is `text`, changed or not, as read_file shows it."""
    return is_numbered_for(new, text, 0) and not set(filter(None, _without_numbers(new))).isdisjoint(text.split("\n"))


def _without_numbers(text: str) -> list[str]:
    """The lines of `text` if they are numbered as by read_file; otherwise none."""
    if not (start := _NUMBERED.match(text)):
        return []
    lines = []
    for number, line in enumerate(text.removesuffix("\n").split("\n"), int(start[1])):
        label, _, rest = line.partition("\t")
        if label.strip() != str(number):
            return []
        lines.append(rest)
    return lines


def _starts(text: str, old: str, step: int) -> Iterator[int]:
    at = text.find(old)
    while at >= 0:
        yield at
        at = text.find(old, at + step)


def _hint(text: str, old: str, new: str) -> str:
    if _without_numbers(old):
        return "Leave out the line numbers and the tab after each: read_file adds them, and the file has none."
    if "\ufffd" in old:
        return "\ufffd stands for bytes that are not valid text, and matches nothing. Edit the text beside it."
    loose_text, loose_old = _loose(text), _loose(old).strip("\n")
    height = loose_old.count("\n") + 1
    if loose_old and (at := loose_text.find(loose_old)) >= 0:
        lines = _lines_at(text, loose_text.count("\n", 0, at), height)
        return f"These lines differ from it only in indentation, spacing, case or look-alike characters:\n{lines}"
    if new.strip() and (at := text.find(new)) >= 0 and text.find(new, at + 1) < 0:
        return f"new_text is there already:\n{_excerpt(text, at, at + len(new))}"
    telling = sorted(enumerate(loose_old.split("\n")), key=lambda pair: -len(pair[1]))
    for index, line in telling[:5]:
        if len(line) >= 4 and (at := loose_text.find(line)) >= 0:
            first = max(0, loose_text.count("\n", 0, at) - index)
            return f"The closest lines are:\n{_lines_at(text, first, height)}"
    return "Read the file again, or find the text with search_files."


def _loose(text: str) -> str:
    """`text` without what is easily copied wrong. Its lines stay where they are."""
    text = plain(text).lower()
    for character, stand_in in _LOOK_ALIKES.items():
        text = text.replace(character, stand_in)
    return text


def _lines_at(text: str, skipped: int, count: int) -> str:
    rest = after_lines(text, skipped) if skipped else text
    start = len(text) - len(rest)
    length = sum(len(line) + 1 for line in rest.split("\n", count)[:count])
    return _excerpt(text, start, start + length)


def _excerpt(text: str, start: int, end: int) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in touched_lines(text, [(start, end)]))
