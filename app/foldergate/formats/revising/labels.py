"""Heading signs, bullets and automatic numbers in new text. They give a line's kind, and are not typed."""

import re

HEADING = re.compile(r"#{1,9}(?= )")
LIST_MARK = re.compile(r" *(-|\d{1,3}(\.\d{1,3})+\.?|\(?(\d{1,3}|[a-z]|[ivx]+)[.)]) ")
COUNTER = re.compile(r"(\d+|\b(?:[ivxlc]+|[IVXLC]+|[a-zA-Z])\b)")
NEAR = 3


def level_of(line: str) -> int:
    signs = HEADING.match(line)
    return len(signs[0]) if signs else 0


def without(label: str, line: str) -> str | None:
    """The rest of a line that starts with this label, or with another number of its list."""
    if f"{line} ".startswith(label):
        return line[len(label) :]
    pieces = COUNTER.split(label)
    pattern = "".join(_like(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces))
    found = re.match(pattern, f"{line} ")
    if not found:
        return None
    # After a list numbered 1, 2, 3 with no full stop, "30 days" is no item.
    own, other = label.strip("# "), found[0].strip("# ")
    if own.isalnum() and abs(_value(own) - _value(other)) > NEAR:
        return None
    return line[found.end() :]


def text_for(label: str, level: int, line: str) -> str:
    """What of the line is typed into a paragraph with this label."""
    rest = without(label, line)
    if rest is not None:
        return rest
    return line[level + 1 :] if level and level_of(line) == level else line


def new_list(lines: list[str], labels_beside: list[str]) -> set[str]:
    """Those of the lines that are items of a list that starts among them."""
    items = [line for line in lines if re.match(r"\d+[.)] ", line)]
    is_in_list = any(label and without(label, lines[0]) is not None for label in labels_beside)
    return set(items) if items and items[0].startswith(("1.", "1)")) and not is_in_list else set()


def _like(counter: str) -> str:
    if counter.isdigit():
        return r"\d{1,4}"
    if counter.islower():
        return "(?:[ivxlc]+|[a-z])" if len(counter) > 1 or counter in "ivx" else "[a-z]"
    return "(?:[IVXLC]+|[A-Z])"


def _value(counter: str) -> int:
    return int(counter) if counter.isdecimal() else ord(counter[-1])
