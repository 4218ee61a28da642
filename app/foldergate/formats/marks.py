"""Formatting that changes the meaning, written into the text.

Without it, 10⁶ would read as 106, a struck clause as in force, and a hidden "not" as part of its sentence.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

RAISED, LOWERED = "^", "_"
NUMBER = re.compile(r"[-−–+]?\d+")
# These mean the same on the line as above it: 1st, Acme™, 20°, and a star that points to a note.
SAME_WHEN_RAISED = re.compile(r"st|nd|rd|th|[®™©°ºª*†‡'’,.]+")


class Look(NamedTuple):
    script: str = ""  # RAISED, LOWERED or neither
    struck: bool = False
    hidden: bool = False
    change: str = ""  # a tracked change, such as "inserted by Ann"


PLAIN = Look()


class Span(NamedTuple):
    text: str
    look: Look = PLAIN
    node: Any = None  # the element that stores it, in a format that can be edited


def marked(spans: Iterable[Span]) -> str:
    """The text of a paragraph or a cell. Neighbours that look alike share one mark."""
    filled = [span for span in spans if span.text]
    if all(span.look == PLAIN for span in filled):
        return "".join([span.text for span in filled])
    pieces = []
    for (change, is_hidden, is_struck), group in groupby(filled, _enclosure):
        text = "".join(_scripts(group))
        if is_struck:
            text = _enclosed("~~", text, "~~")
        if is_hidden:
            text = hidden(text)
        if change:  # its spaces stay inside, since they too were inserted or deleted
            text = "[{}: {}]".format(change, text.replace("\n", " ↵ "))
        pieces.append(text)
    return "".join(pieces)


def hidden(text: str) -> str:
    return labelled("hidden", text)


def labelled(label: str, text: str) -> str:
    return _enclosed(f"[{label}: ", text, "]")


def _enclosure(span: Span) -> tuple[str, bool, bool]:
    return span.look.change, span.look.hidden, span.look.struck


def _enclosed(before: str, text: str, after: str) -> str:
    """Each line is marked by itself, since a search hit shows only one. Spaces at its ends stay outside the mark."""
    lines = []
    for line in text.split("\n"):
        words = line.strip()
        lines.append(line.replace(words, before + words + after, 1) if words else line)
    return "\n".join(lines)


def _scripts(spans: Iterable[Span]) -> Iterator[str]:
    groups = groupby(spans, lambda span: span.look.script)
    runs = [(script, "".join(span.text for span in group)) for script, group in groups]
    for (script, text), (_, following) in zip(runs, [*runs[1:], ("", "")], strict=True):
        words = text.strip()
        next_character = "" if text[-1].isspace() else following[:1]
        if not script or (script == RAISED and SAME_WHEN_RAISED.fullmatch(words)):
            yield text
        elif (NUMBER.fullmatch(words) and not next_character.isdigit()) or (
            len(words) == 1 and not next_character.isalnum()
        ):
            yield _enclosed(script, text, "")
        else:
            yield _enclosed(f"{script}(", text, ")")
