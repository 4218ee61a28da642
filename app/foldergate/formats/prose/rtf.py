"""RTF. One pass prepares the source for anydoc, which would show hidden and deleted text and leave out comments."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import anydoc

from foldergate.formats import symbols
from foldergate.formats.marks import LOWERED, PLAIN, RAISED, Look, Span
from foldergate.formats.prose.converted import Converted
from foldergate.formats.prose.lines import Line, write, write_appendices
from foldergate.formats.prose.rtf_tokens import Token, group, text_of, tokens
from foldergate.formats.transcript import Transcript
from foldergate.formats.word import CHANGES_ACCEPTED, CHANGES_SHOWN

# Text that is not plain is put between two of Unicode's noncharacters, after the number of its look and a colon.
_OPEN, _CLOSE = b"{\\uc0\\u-560 }", b"{\\uc0\\u-559 }"
_MARKER = re.compile("\ufdd0([0-9]+):|\ufdd1")
# Word writes a symbol as a field whose result is empty.
_SYMBOL_FIELD = re.compile(
    rb'\{\\field\s*\{\\\*\\fldinst\s*SYMBOL ([0-9]{2,3}) \\\\f "([\w ]+)"[^{}]*\}'
    rb"\s*\{\\fldrslt(?:\\[a-z]+[0-9]*|\s)*+\}\}"
)
_APPENDICES = {
    "annotation": "comments",
    **dict.fromkeys(("header", "headerl", "headerr", "headerf"), "headers"),
    **dict.fromkeys(("footer", "footerl", "footerr", "footerf"), "footers"),
}
_NOT_SHOWN = frozenset({"fonttbl", "stylesheet", "colortbl", "info", "pict", "fldinst", "listtext", "pntext", "mmath"})
_SHOWN_AGAIN = frozenset({*_APPENDICES, "shptxt", "result", "footnote"})
_TABLES = ("fonttbl", "colortbl", "stylesheet", "listtable", "listoverridetable")


class _State(NamedTuple):
    look: Look = PLAIN
    font: int | None = None
    is_shown: bool = True
    is_deleted: bool = False
    is_inserted: bool = False
    deleter: int = 0
    inserter: int = 0
    story: str = "body"


def read(data: bytes, transcript: Transcript, tracked_changes: bool = False) -> None:
    source = _Source(data, tracked_changes)
    if source.is_cut_short:
        transcript.add("[this file is cut short or damaged: some of its content may be missing]")
    if source.has_changes:
        transcript.add(CHANGES_SHOWN if tracked_changes else CHANGES_ACCEPTED)
    document = Converted(b"".join(source.stories.pop("body")), "rtf", source.spans)
    write(document.body, transcript)
    others = {label: source.lines_of(label) for label in ("comments", "headers", "footers") if label in source.stories}
    write_appendices(document.notes | others, transcript)


class _Source:
    def __init__(self, data: bytes, tracked_changes: bool) -> None:
        self.stories: dict[str, list[bytes]] = {"body": []}
        self.has_changes = False
        self._data = _SYMBOL_FIELD.sub(_symbol, data)
        self._tracked_changes = tracked_changes
        self._looks: dict[tuple[Look, str], int] = {}  # with the font, if it is one of symbols
        self._comments = 0
        self._author = b""
        self._authors = text_of(group(data, "revtbl")).split(";")
        entries = re.findall(
            rb"\\f([0-9]+)[^;]{0,200}?[ }](Symbol|Wingdings(?: [23])?|Webdings)[;{]", group(data, "fonttbl")
        )
        self._symbol_fonts: dict[int | None, str] = {int(number): name.decode() for number, name in entries}
        self.is_cut_short = self._rewrite()
        self._by_number = list(self._looks)
        self._current = PLAIN, ""

    def lines_of(self, label: str) -> list[Line]:
        code_page = re.search(rb"\\ansicpg[0-9]+|\\mac\b", self._data[:1000])
        start = b"{\\rtf1" + (code_page[0] if code_page else b"") + b"".join(group(self._data, t) for t in _TABLES)
        return list(dict.fromkeys(Converted(b"".join([start, *self.stories[label], b"}"]), "rtf", self.spans).body))

    def spans(self, text: str, style: anydoc.Style | None) -> Iterator[Span]:
        for index, piece in enumerate(_MARKER.split(text)):
            if index % 2:
                self._current = self._by_number[int(piece)] if piece else (PLAIN, "")
            else:
                look, font = self._current
                yield Span(symbols.decode(piece, font), look._replace(struck=bool(style and style.strike)))

    def _rewrite(self) -> bool:
        """Fills the stories. Returns whether groups were left open."""
        state, outer, is_marked = _State(), list[_State](), False
        for token in tokens(self._data):
            story = self.stories[state.story]
            if is_marked and not token.is_text:
                story.append(_CLOSE)
                is_marked = False
            if token.source == b"{":
                outer.append(state)
            elif token.source == b"}" and outer:
                story.append(b"}" if outer[-1].story == state.story else b"\\par}")
                if outer[-1].story != state.story:
                    self.stories[outer[-1].story].append(b"}")
                state = outer.pop()
                continue
            elif token.word in _APPENDICES and state.story == "body":
                state = _State(story=self._begin(_APPENDICES[token.word]))
                continue
            elif state.is_shown and (token.is_text or token.word == "par"):
                self.has_changes |= state.is_deleted or state.is_inserted
                if state.is_deleted and not self._tracked_changes:
                    continue
                if token.is_text and not is_marked and (marker := self._marker(state)):
                    story.append(marker)
                    is_marked = True
            elif token.word == "atnauthor":
                self._author = group(self._data, "atnauthor", token.start - 3).partition(b"atnauthor")[2][:-1]
            if token.word:
                state = _changed(state, token)
            story.append(token.source)
        return bool(outer)

    def _begin(self, label: str) -> str:
        self.stories.setdefault(label, []).append(b"{\\pard\\plain ")
        if label == "comments":
            self._comments += 1
            self.stories["body"].append(b"[comment %d]" % self._comments)
            self.stories[label].append(b"[comment %d] {\\plain%b}: " % (self._comments, self._author))
        return label

    def _marker(self, state: _State) -> bytes:
        look, font = state.look, self._symbol_fonts.get(state.font, "")
        if self._tracked_changes and (state.is_deleted or state.is_inserted):
            verb, author = ("deleted", state.deleter) if state.is_deleted else ("inserted", state.inserter)
            name = self._authors[author].strip() if 0 <= author < len(self._authors) else ""
            look = look._replace(change=f"{verb} by {name}" if name else verb)
        if look == PLAIN and not font:
            return b""
        return b"%b%d:" % (_OPEN, self._looks.setdefault((look, font), len(self._looks)))


def _symbol(field: re.Match[bytes]) -> bytes:
    units = symbols.decode(chr(int(field[1])), field[2].decode()).encode("utf-16-le")
    return b"{\\uc0%b}" % b"".join(b"\\u%d " % unit for (unit,) in struct.iter_unpack("<h", units))


def _changed(state: _State, token: Token) -> _State:
    is_on = token.number != 0
    match token.word:
        case "plain":
            return _State(is_shown=state.is_shown, story=state.story)
        case "v":
            return state._replace(look=state.look._replace(hidden=is_on))
        case "super" | "up":
            return state._replace(look=state.look._replace(script=RAISED if is_on else ""))
        case "sub":
            return state._replace(look=state.look._replace(script=LOWERED if is_on else ""))
        case "nosupersub":
            return state._replace(look=state.look._replace(script=""))
        case "f":
            return state._replace(font=token.number)
        case "deleted":
            return state._replace(is_deleted=is_on)
        case "revised":
            return state._replace(is_inserted=is_on)
        case "revauthdel":
            return state._replace(deleter=token.number or 0)
        case "revauth":
            return state._replace(inserter=token.number or 0)
    if token.word in _SHOWN_AGAIN:
        return state._replace(is_shown=True)
    return state._replace(is_shown=False) if token.is_optional or token.word in _NOT_SHOWN else state
