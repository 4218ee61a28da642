"""Reads a question and its filters. Whatever is not a well-formed filter is part of the question."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from foldergate.index.ranked.words import compounds, is_unspaced

MOST_WORDS = 100

_QUOTED = r'["“„«]([^"“”„«»]*)["“”»]'
_PIECE = re.compile(rf"(?<!\S)(-?)(?:(in|type|after|before):)?(?:{_QUOTED}|(\S+))", re.IGNORECASE)
_KINDS = {
    "word": ("docx", "doc", "docm", "odt", "rtf"),
    "excel": ("xlsx", "xls", "xlsm", "xlsb", "ods", "csv"),
    "powerpoint": ("pptx", "ppt", "pptm", "ppsx", "odp"),
    "email": ("eml", "msg", "mbox"),
    "markdown": ("md", "markdown", "mdx"),
}


@dataclass
class Query:
    text: str = ""  # without the filters
    words: list[str] = field(default_factory=list)  # of the text, those of its phrases too
    # The numbers of the words that are only parts of one: of an identifier, or characters of Chinese or Japanese.
    parts: set[int] = field(default_factory=set)
    phrases: list[list[str]] = field(default_factory=list)
    excluded: list[list[str]] = field(default_factory=list)  # words and phrases
    folders: list[str] = field(default_factory=list)
    excluded_folders: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)
    excluded_suffixes: list[str] = field(default_factory=list)
    after: float | None = None  # in seconds since the epoch; the day itself counts
    before: float | None = None
    is_cut: bool = False  # it has more than MOST_WORDS

    @property
    def only_filters(self) -> bool:
        """Whether it has no words, but says which files are wanted."""
        return not self.words and bool(self.folders or self.suffixes or self.after or self.before)


def parse(text: str) -> Query:
    query = Query()
    room = MOST_WORDS
    for piece in _PIECE.finditer(text):
        minus, name, quoted, bare = piece.groups()
        value = bare or quoted
        if name and value and _add_filter(query, name.lower(), value, is_negated=bool(minus)):
            continue
        found = compounds(piece[0])
        words = [word for parts in found for word in parts]
        query.is_cut |= len(words) > room
        words = words[:room]
        room -= len(words)
        if not words:
            continue
        # "-5" is a number and "--force" an option, and neither excludes anything.
        if minus and not name and (quoted or value[0].isalpha()):
            query.excluded.append(words)
            continue
        is_part = [_are_parts(parts, piece[0]) for parts in found for _ in parts][: len(words)]
        query.parts.update(len(query.words) + number for number, flag in enumerate(is_part) if flag)
        query.words += words
        query.text = f"{query.text} {piece[0]}".strip()
        if quoted and not name:
            query.phrases.append(words)
    return query


def _are_parts(words: list[str], written: str) -> bool:
    """Whether they mean little by themselves, as those of DocLayNet do, but not those of FY2026 or third-party."""
    return is_unspaced(words[0]) or (len(words) > 1 and "-" not in written and "".join(words).isalpha())


def _add_filter(query: Query, name: str, value: str, *, is_negated: bool) -> bool:
    if name == "in":
        folder = "/".join(part for part in re.split(r"[/\\]", value) if part not in ("", "."))
        (query.excluded_folders if is_negated else query.folders).append(folder)
    elif name == "type":
        for kind in value.lower().split(","):
            suffixes = [f".{suffix}" for suffix in _KINDS.get(kind, (kind.lstrip("*."),))]
            (query.excluded_suffixes if is_negated else query.suffixes).extend(suffixes)
    elif (time := _start_of(value)) is None:
        return False
    elif (name == "after") != is_negated:
        query.after = time
    else:
        query.before = time
    return True


def _start_of(date: str) -> float | None:
    """Of a day, a month or a year, in UTC."""
    for form in ("%Y-%m-%d", "%Y-%m", "%Y"):
        try:
            return datetime.strptime(date.replace("/", "-"), form).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return None
