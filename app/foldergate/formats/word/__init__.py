"""DOCX: a line a paragraph or table row, as the document reads with its tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from foldergate.formats import drawings
from foldergate.formats.package import Element, Part, attribute, child, local_name, setting
from foldergate.formats.transcript import Transcript
from foldergate.formats.word.numbering import Numbering

CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, formatting, ruby annotations, and the second copy of a drawing that is kept for older programs.
LEFT_OUT = frozenset(("del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "rt", "Fallback"))
# How the parts of an equation are written on one line.
EQUATION = {"num": "({})", "den": "/({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "deg": "[{}]", "d": "({})"}
# Ticks and boxes from the Wingdings font, by their code in it.
SYMBOLS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☒", "F0FD": "☒", "F0A8": "☐", "F06F": "☐"}
MEANINGFUL = ("{*}vertAlign", "{*}position", "{*}strike", "{*}dstrike")
NOTES = ("footnote", "endnote", "comment")


class Line(NamedTuple):
    text: str
    heading_level: int = 0


def read(document: Part, transcript: Transcript) -> None:
    reader = Reader(document)
    if next(document.root.iter("{*}ins", "{*}del", "{*}moveTo"), None) is not None:
        transcript.add("[this document has tracked changes, shown here as if accepted]")
    for text, level in reader.blocks(document.root, document):
        if level:
            transcript.heading(level, text)
        else:
            transcript.add(text)
    extras = {f"{kind}s": list(reader.notes(kind)) for kind in NOTES}
    for kind in ("header", "footer"):
        lines = (line.text for part in document.related(kind) for line in reader.blocks(part.root, part))
        extras[f"{kind}s"] = list(dict.fromkeys(lines))  # first, odd and even pages mostly repeat each other
    for label, texts in extras.items():
        if texts:
            transcript.mark(label)
            transcript.extend(texts)


class Reader:
    def __init__(self, document: Part) -> None:
        self._document = document
        self._numbering = Numbering(document)
        self._styles = {
            attribute(style, "styleId"): style
            for part in document.related("styles")
            for style in part.root.iterchildren("{*}style")
        }
        self._formats: dict[str, tuple[int, str, str]] = {}
        self._note_numbers: dict[str, dict[str, int]] = {kind: {} for kind in NOTES}

    def blocks(self, parent: Element, part: Part) -> Iterator[Line]:
        for element in parent:
            name = local_name(element)
            if name == "p":
                yield from self._paragraph(element, part)
            elif name == "tr":
                if child(element, "trPr", "del") is None:
                    skipped: list[list[str]] = [[]] * min(int(setting(element, "trPr", "gridBefore") or 0), 63)
                    yield Line(drawings.table_row([*skipped, *self._cells(element, part)]))
            elif name == "altChunk":
                yield Line("[an embedded document is not shown: open and save the file in Word to merge it]")
            elif name not in LEFT_OUT:
                yield from self.blocks(element, part)

    def notes(self, kind: str) -> Iterator[str]:
        for part in self._document.related(f"{kind}s"):
            for note in part.root:
                if text := " ".join(line.text.strip() for line in self.blocks(note, part)):
                    author = attribute(note, "author")
                    yield f"{self._note_mark(kind, note)} {author and author + ': '}{text}"

    def _note_mark(self, kind: str, element: Element) -> str:
        """Notes are numbered in reading order, as on the page: their ids are arbitrary."""
        numbers = self._note_numbers[kind]
        return f"[{kind} {numbers.setdefault(attribute(element, 'id'), len(numbers) + 1)}]"

    def _cells(self, row: Element, part: Part) -> Iterator[list[str]]:
        for element in row:
            if local_name(element) == "tc":
                yield [line.text for line in self.blocks(element, part)]
                yield from [[]] * min(int(setting(element, "tcPr", "gridSpan") or 1) - 1, 63)
            else:
                yield from self._cells(element, part)

    def _paragraph(self, paragraph: Element, part: Part) -> Iterator[Line]:
        floating: list[Line] = []
        text = _joined(self._runs(paragraph, part, floating)).strip("\n")
        properties = child(paragraph, "pPr")
        level, list_id, depth = self._format(properties)
        # An empty paragraph still takes its number, unless it is a deleted one.
        gone = not text and any(child(properties, "rPr", change) is not None for change in ("del", "moveFrom"))
        prefix = "" if gone else self._numbering.next(list_id, int(depth or 0))
        if text.strip():
            yield Line(prefix + text, level)
        yield from floating

    def _runs(self, parent: Element, part: Part, floating: list[Line]) -> Iterator[str]:
        """The paragraph's own text. What is anchored in it, such as a text box, is added to `floating`."""
        for element in parent:
            name = local_name(element)
            if name == "t":
                yield _styled(element.text or "", child(parent, "rPr"))
            elif name in EQUATION:
                if text := _joined(self._runs(element, part, floating)):
                    yield EQUATION[name].format(text)
            elif name == "naryPr":
                yield setting(element, "chr") or "∫"
            elif name == "sym":
                yield SYMBOLS.get(attribute(element, "char").upper(), "[symbol]")
            elif name == "ddList":
                choices = [attribute(entry, "val") for entry in element.iterchildren("{*}listEntry")]
                yield from choices[int(setting(element, "result") or 0) :][:1]
            elif name in CHARACTERS:
                yield CHARACTERS[name]
            elif name == "txbxContent":
                floating.extend(Line(line.text) for line in self.blocks(element, part))
            elif name.removesuffix("Reference") in NOTES:
                yield self._note_mark(name.removesuffix("Reference"), element)
            elif name == "checkBox":
                state = child(element, "checked")
                yield "☒" if _is_on(child(element, "default") if state is None else state) else "☐"
            elif name == "hyperlink":
                text, link = _joined(self._runs(element, part, floating)), part.links.get(attribute(element, "id"))
                yield f"{text} <{link.target}>" if link and text and not link.target.endswith(text) else text
            elif name not in LEFT_OUT:
                if name == "graphicData":
                    floating.extend(map(Line, drawings.graphic(element, part)))
                elif name in ("inline", "anchor") and child(element, "graphic", "graphicData", "pic") is not None:
                    floating.append(Line(drawings.picture(child(element, "docPr"))))
                yield from self._runs(element, part, floating)

    def _format(self, properties: Element | None) -> tuple[int, str, str]:
        """The heading level, list and depth in the list that these properties set or inherit."""
        return self._with_own(properties, self._style_format(setting(properties, "pStyle")))

    def _style_format(self, style_id: str) -> tuple[int, str, str]:
        if style_id not in self._formats:
            self._formats[style_id] = (0, "", "")  # also ends a loop of styles that are based on each other
            if (style := self._styles.get(style_id)) is not None:
                level, list_id, depth = self._style_format(setting(style, "basedOn"))
                # A style's id is translated, but the name of a built-in one is always English.
                if heading := re.fullmatch(r"heading ([1-9])|title", setting(style, "name").lower()):
                    level = int(heading[1] or 1)
                self._formats[style_id] = self._with_own(child(style, "pPr"), (level, list_id, depth))
        return self._formats[style_id]

    @staticmethod
    def _with_own(properties: Element | None, inherited: tuple[int, str, str]) -> tuple[int, str, str]:
        level, list_id, depth = inherited
        if outline := setting(properties, "outlineLvl"):
            level = (int(outline) + 1) % 10  # 9 means body text
        return level, setting(properties, "numPr", "numId") or list_id, setting(properties, "numPr", "ilvl") or depth


def _joined(runs: Iterator[str]) -> str:
    """Struck runs that touch become one. XML cannot hold a NUL, so that can mark where runs meet."""
    return "\0".join(filter(None, runs)).replace("~~\0~~", "").replace("\0", "")


def _styled(text: str, properties: Element | None) -> str:
    raised = struck = False
    for element in () if properties is None else properties.iterchildren(*MEANINGFUL):
        if local_name(element) == "vertAlign":
            raised = raised or attribute(element, "val") == "superscript"
        elif local_name(element) == "position":  # in half points; LibreOffice writes some superscripts so
            raised = raised or (attribute(element, "val").isdecimal() and int(attribute(element, "val")) >= 6)
        else:
            struck = struck or _is_on(element)
    return drawings.styled(text, raised, struck)


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")
