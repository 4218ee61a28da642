"""Names the definition around a line without parsing the file.

Indentation tells which blocks hold the line. Their opening and closing lines, put together, make a tiny program
with the same nesting, and the real parser says which of them are definitions and what they are called.
"""

import re
from bisect import bisect_left
from functools import cache, lru_cache

from foldergate.formats.outline.definitions import definitions, parse
from foldergate.formats.outline.languages import PYTHON, RUBY, C, Language
from foldergate.formats.sections import Section

# With these, the parsing for one hit is bounded whatever the file holds.
MAX_HEAD = 4096
MAX_INDENT = 100
MAX_STEPS = 60

Lines = dict[int, bytes]  # by offset

CLOSER = re.compile(rb"[ \t]*(?:[})\]]|end\b)")
CONTINUATION = re.compile(rb"[ \t]*(?:[{})\]>:]|(?:end|where|rescue|ensure|else)\b)")
CONTROL = re.compile(rb"[ \t]*(?:if|else|for|foreach|while|do|switch|case|try|catch|finally|using|lock)\b")
DECORATOR = re.compile(rb"[ \t]*@")
HEAD_END = re.compile(rb"([{};])[ \t]*(?://.*|/\*.*\*/[ \t]*)?\r?\n")
REOPENS = re.compile(rb".*[{(\[][ \t]*(?://.*)?\r?\n")
# A line that cannot be the start of the statement below it.
FINISHED = re.compile(rb"[ \t]*(?:\r?\n|#(?!\[)|/[/*]|\*)|.*(?:[{};:,\\]|\*/)[ \t]*(?://.*)?\r?\n")


@cache
def _finders(language: Language, indent: int) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Patterns for the next and for the last line of code that is indented this much or less."""
    line = rb"\n([ \t]{0,%d}+)(?=\S)(?!%b)" % (indent, language.not_code)
    return re.compile(line), re.compile(rb"(?s:.*)" + line)


@lru_cache(maxsize=256)
def _parsed(language: Language, skeleton: bytes) -> tuple[list[Section], bool]:
    root = parse(language, skeleton)
    return definitions(language, root), root.has_error


class Source:
    """A line is known by the offset of its first byte."""

    def __init__(self, language: Language, text: bytes) -> None:
        self._language = language
        self._text = text = b"\n%b\n" % text  # every line now has a line feed on both sides
        self._blocks: dict[int, Lines] = {}
        # A mark that is itself between quotation marks opens nothing.
        marks = (rb"""%b(?!(?<=(['"])%b)\1)""" % (quote, quote) for quote in language.quotes)
        self._quotes = [[found.start() for found in re.finditer(mark, text)] for mark in marks]

    def definition_at(self, number: int, offset: int) -> Section | None:
        offset += 1
        if offset >= len(self._text) or self._below(offset) - offset > MAX_HEAD:
            return None  # minified code: the line holds many definitions
        blocks = [self._block(opener) for opener in self._openers(offset)]
        for innermost in range(len(blocks)):
            lines = {at: line for block in reversed(blocks[innermost:]) for at, line in block.items()}
            offsets = sorted(lines)
            sections, broken = _parsed(self._language, b"".join(lines[at] for at in offsets))
            if broken and innermost < len(blocks) - 1:
                continue  # the innermost block is the likeliest to be a fragment
            for section in reversed(sections):
                first, last = (offsets[min(row, len(offsets)) - 1] for row in (section.first, section.last))
                if section.label and first <= offset <= last:
                    above, below = self._text.count(b"\n", first, offset), self._text.count(b"\n", offset, last)
                    return section._replace(first=number - above, last=number + below)
            break
        return None

    def _openers(self, offset: int) -> list[int]:
        """The first lines of the statements that hold this line and might be definitions, from the inside out."""
        text, keywords = self._text, self._language.keywords
        at = self._previous(offset, MAX_INDENT) if self._quoted(offset) else self._next(offset, MAX_INDENT)
        openers: list[int] = []
        for _ in range(MAX_STEPS):
            if at is None:
                break
            indent = self._indent(at)
            if self._language is C and indent:
                at = self._previous(at, 0)
            elif CONTINUATION.match(text, at):
                at = self._previous(at, indent)
            elif self._language is PYTHON and DECORATOR.match(text, at):
                at = self._next(self._below(at), indent)
                while at and CLOSER.match(text, at):
                    at = self._next(self._below(at), indent)
            else:
                if re.compile(keywords).match(text, at + indent) if keywords else not CONTROL.match(text, at):
                    openers.append(at)
                at = self._previous(at, indent - 1) if indent else None
        return openers

    def _block(self, opener: int) -> Lines:
        """The lines that open and close the statement."""
        if opener not in self._blocks:
            find = {PYTHON: self._python, RUBY: self._ruby}.get(self._language, self._braced)
            self._blocks[opener] = find(opener)
        return self._blocks[opener]

    def _python(self, opener: int) -> Lines:
        text, indent = self._text, self._indent(opener)
        start, end = opener, self._after_parameters(opener)
        above = self._previous(opener, indent)
        while above and opener - above < MAX_HEAD and (DECORATOR.match(text, above) or CLOSER.match(text, above)):
            start = above if DECORATOR.match(text, above) else start
            above = self._previous(above, indent)
        lines = self._lines(start, end)
        last = self._above(self._next(end, indent) or len(text))
        while last >= end:
            content = text[last : self._below(last)].strip()
            if content and (self._indent(last) > indent or not content.startswith(b"#")):
                # Nothing closes the block, so a statement stands in for its last line.
                body = self._next(end, MAX_INDENT) or last
                return lines | {last: text[body : body + self._indent(body)] + b"pass\n"}
            last = self._above(last)
        return lines

    def _ruby(self, opener: int) -> Lines:
        text, indent, end = self._text, self._indent(opener), self._after_parameters(opener)
        lines = self._lines(opener, end)
        while (after := self._next(end, indent)) and self._indent(after) == indent and CONTINUATION.match(text, after):
            end = self._below(after)
            if CLOSER.match(text, after):
                return lines | self._lines(after, end)
        return lines

    def _braced(self, opener: int) -> Lines:
        text, indent = self._text, self._indent(opener)
        start = opener
        while start > 1 and opener - start < MAX_HEAD:  # a return type or annotations, on lines of their own
            if FINISHED.match(text, above := self._above(start)) or self._indent(above) != indent:
                break
            start = above
        head = HEAD_END.search(text, opener, opener + MAX_HEAD)
        end = head.end() if head else self._below(opener)
        if indent and (outside := _finders(self._language, indent - 1)[0].search(text, opener, end)):
            return self._lines(start, outside.start(1))
        lines = self._lines(start, end)
        if head and head[1] == b"{":
            # Where the brace is on a continuation line, the block may close at that line's depth.
            body = self._next(end, MAX_INDENT) or opener
            indent = max(indent, min(self._indent(self._above(end)), self._indent(body) - 1))
            while len(lines) < MAX_STEPS and (closer := self._next(end, indent)):
                end = self._below(closer)
                if CLOSER.match(text, closer):
                    lines |= self._lines(closer, end)
                    if not REOPENS.match(text, closer):
                        break
        return lines

    def _after_parameters(self, opener: int) -> int:
        text, end = self._text, self._below(opener)
        while end < min(opener + MAX_HEAD, len(text)) and text.count(b"(", opener, end) > text.count(b")", opener, end):
            end = self._below(end)
        return end

    def _lines(self, start: int, end: int) -> Lines:
        lines = {}
        for line in self._text[start : min(end, start + 2 * MAX_HEAD) - 1].split(b"\n"):
            lines[start] = line + b"\n"
            start += len(line) + 1
        return lines

    def _next(self, line: int, indent: int) -> int | None:
        """The first line of code from this one on that is indented this much or less."""
        for found in _finders(self._language, indent)[0].finditer(self._text, line - 1):
            if not self._quoted(found.start(1)):
                return found.start(1)
        return None

    def _previous(self, line: int, indent: int) -> int | None:
        while found := _finders(self._language, indent)[1].match(self._text, 0, line):
            line = found.start(1)
            if not self._quoted(line):
                return line
        return None

    def _quoted(self, line: int) -> bool:
        return any(bisect_left(marks, line) % 2 for marks in self._quotes)

    def _indent(self, line: int) -> int:
        start = self._text[line : line + MAX_INDENT]
        return len(start) - len(start.lstrip(b" \t"))

    def _below(self, line: int) -> int:
        return self._text.index(b"\n", line) + 1

    def _above(self, line: int) -> int:
        return self._text.rfind(b"\n", 0, line - 1) + 1
