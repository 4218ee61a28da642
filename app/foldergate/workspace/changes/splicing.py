"""Replaces stretches of a file's text, and leaves every other byte as it was."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from foldergate.errors import Refusal
from foldergate.formats import mixed
from foldergate.formats.encodings import Encoding, as_utf8, ends_lines_in_cr
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size

_ENOUGH_TO_GUESS = 4  # different characters beyond ASCII
_ASCII_BYTES = bytes(range(128))


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def flat(text: str) -> str:
    """`text` as read_file shows it, with every line ending in LF."""
    return text.replace("\r\n", "\n") if "\r" in text else text


def difference(old: str, new: str) -> Splice:
    """The shortest stretch of `old` that has to change to make `new`."""
    most = min(len(old), len(new))
    start = _longest(most, lambda low, high: old[low:high] == new[low:high])
    tail = _longest(most - start, lambda low, high: old[-high : -low or None] == new[-high : -low or None])
    return Splice(start, len(old) - tail, new[start : len(new) - tail])


def _longest(most: int, agree: Callable[[int, int], bool]) -> int:
    """How many of `most` characters agree. Halving keeps the comparisons out of a Python loop."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low


def spliced(text: str, splices: Sequence[Splice]) -> str:
    parts: list[str] = []
    at = 0
    for start, end, new in splices:
        parts += (text[at:start], new)
        at = end
    return "".join([*parts, text[at:]])


def check_size(size: int) -> None:
    if size > EDITABLE_BYTES:
        raise Refusal(f"The file would be over the limit of {show_size(EDITABLE_BYTES)}.", "file too large")


class Original:
    """A text file before a change. Splices are given against `text`, in order and without overlap."""

    def __init__(self, content: bytes, encoding: Encoding) -> None:
        assert encoding.codec is not None
        self.encoding = encoding
        self._mark = encoding.mark
        self._body = content[len(encoding.mark) :]
        self._codec = "utf-8" if encoding.codec == "ascii" else encoding.codec
        self._label = "utf-8" if self._codec == "utf-8" else encoding.label
        # Either way, bytes that are not valid in the encoding come back as they were.
        self._errors = "surrogatepass" if encoding.is_wide else "surrogateescape"
        try:
            self._exact = self._body.decode(self._codec, self._errors)
        except UnicodeError:
            raise self._unsafe() from None
        self._is_all_cr = ends_lines_in_cr(self._exact)
        self.text = self._exact.replace("\r", "\n") if self._is_all_cr else flat(self._exact)
        if encoding.is_mixed:
            self.text = mixed.with_strays_shown(self.text)

    def with_splices(self, splices: Sequence[Splice]) -> bytes:
        for text in {splice.text for splice in splices}:
            self._check_encodable(text)
            if not text.isascii() and not self.encoding.is_wide:
                self._check_encoding_is_the_files(text)
        if self._is_all_cr:
            splices = [Splice(start, end, text.replace("\n", "\r")) for start, end, text in splices]
        elif len(self._exact) > len(self.text):
            splices = list(self._with_line_ends(splices))
        try:
            body = self._splice_bytes(splices) if self._codec == "utf-8" else self._checked_body(splices)
        except UnicodeError:
            raise self._unsafe() from None
        check_size(len(self._mark) + len(body))
        return self._mark + body

    def _encode(self, text: str) -> bytes:
        return text.encode(self._codec, self._errors)

    def _checked_body(self, splices: Sequence[Splice]) -> bytes:
        wanted = spliced(self._exact, splices)
        # Where an encoding has two ways to store a character, encoding the whole text would change some.
        body = self._encode(wanted) if self._encode(self._exact) == self._body else self._splice_bytes(splices)
        # A new character can join a stray byte beside it, or be stored as a look-alike.
        if body.decode(self._codec, self._errors) != wanted:
            raise self._unsafe()
        return body

    def _splice_bytes(self, splices: Sequence[Splice]) -> bytes:
        parts: list[bytes] = []
        at = offset = 0
        for start, end, new in splices:
            kept = len(self._encode(self._exact[at:start]))
            parts += (self._body[offset : offset + kept], self._encode(new))
            at, offset = end, offset + kept + len(self._encode(self._exact[start:end]))
        return b"".join([*parts, self._body[offset:]])

    def _with_line_ends(self, splices: Sequence[Splice]) -> Iterator[Splice]:
        """The splices against the text with its CRs, each with the line ends of the place where it goes."""
        exact = self._exact
        is_mixed = len(exact) - len(self.text) < self.text.count("\n")
        at = position = line_end = 0
        for splice in splices:
            start = self._advance(position, splice.start - at)
            at, position = splice.end, self._advance(start, splice.end - splice.start)
            if not is_mixed:
                yield Splice(start, position, splice.text.replace("\n", "\r\n"))
                continue
            if line_end <= start:
                line_end = exact.find("\n", start) + 1 or len(exact) + 1
                # A last line that has no end takes after the one before it.
                usual = "\r\n" if exact.endswith("\r\n", 0, exact.rfind("\n", 0, line_end) + 1) else "\n"
            yield Splice(start, position, _ended_like(exact[start:position], splice.text, usual))

    def _advance(self, position: int, count: int) -> int:
        """The place `count` characters on, where a CRLF counts as one."""
        while count:
            position, count = position + count, self._exact.count("\r\n", position, position + count + 1)
        return position

    def _check_encodable(self, text: str) -> None:
        try:
            text.encode(self._codec)
        except UnicodeEncodeError as error:
            raise Refusal(
                f"The file's encoding, {self._label}, cannot hold {text[error.start]!r}, so nothing was written. "
                "Use another character; or, to convert the file to UTF-8, delete it and write it anew.",
                "text not in the file's encoding",
            ) from None

    def _check_encoding_is_the_files(self, text: str) -> None:
        if doubt := self._doubt(text):
            raise Refusal(f"Nothing was written, since {doubt}.", "encoding in doubt")

    def _doubt(self, text: str) -> str:
        """Why new text beyond ASCII might be stored in an encoding that the rest of the file does not use."""
        encoding = self.encoding
        if self._body.isascii():
            return ""
        if encoding.is_chosen:
            count = mixed.census(self._body)
            is_used = as_utf8(self._body) is not None if self._codec == "utf-8" else count.strays > 0
            return "" if is_used else f"the rest of the file is not in {encoding.name}. Leave out encoding"
        advice = "Read it with the encoding that shows it rightly, and pass that as encoding to edit_file"
        if encoding.is_mixed:
            count = mixed.census(self._body)
            return "" if count.letters > count.strays else f"the file mixes UTF-8 with another encoding. {advice}"
        if encoding.is_guessed and len(set(self._body.translate(None, _ASCII_BYTES))) < _ENOUGH_TO_GUESS:
            # A character that the file holds already gets the same bytes, whatever their encoding really is.
            new = "".join(character for character in set(text) if character not in self.text)
            if new.encode(self._codec) != new.encode("cp1252", "ignore"):
                return f"the file has too few accents to be sure that it is in {encoding.name}. {advice}"
        return ""

    def _unsafe(self) -> Refusal:
        return Refusal(
            f"This cannot be written in the file's encoding, {self._label}, without changing other text: the file "
            "may be damaged. Nothing was written. To convert the file to UTF-8, delete it and write it anew.",
            "cannot keep the encoding",
        )


def _ended_like(replaced: str, new: str, usual: str) -> str:
    """`new` with the line ends of `replaced`: by position if no line comes or goes, else by each line's text."""
    *lines, rest = new.split("\n")
    # One at a time, since a few lines may replace millions.
    old_lines = (found[1] for found in re.finditer("^(.*)\n", replaced, re.MULTILINE))
    if len(lines) == replaced.count("\n"):
        ends = ["\r\n" if line.endswith("\r") else "\n" for line in old_lines]
    else:
        by_text: dict[str, list[str]] = {line: [] for line in lines}
        for line in old_lines:
            if (same := by_text.get(line.removesuffix("\r"))) is not None:
                same.append("\r\n" if line.endswith("\r") else "\n")
        unused = {line: iter(same) for line, same in by_text.items() if same}
        ends = [next(unused[line], usual) if line in unused else usual for line in lines]
    return "".join(map(str.__add__, lines, ends)) + rest
