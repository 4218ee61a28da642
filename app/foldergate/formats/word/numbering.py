"""Word's automatic numbers. They are not in the text, yet people cite "clause 4.2"."""

import re
from typing import NamedTuple

from foldergate.formats import symbols
from foldergate.formats.numerals import spell
from foldergate.formats.package import Element, Part, attribute, child, is_on, setting
from foldergate.formats.word.styles import ParagraphFormat, indent_of, whole_number

BULLET = "-"
MEANINGFUL_BULLETS = ("☐", "☑", "☒", "✓", "✔", "✗", "✘")
DEPTHS = range(9)


class Level(NamedTuple):
    template: str = ""  # such as "%1.%2"
    numerals: str = "decimal"
    start: int = 0
    restarted_by: int = 0  # how many of the levels above it, counted from the top, make it start again
    is_legal: bool = False  # all of its numbers are written in digits
    style: str = ""
    indent: int | None = None


class Number(NamedTuple):
    text: str = ""
    depth: int = 0
    indent: int | None = None


class Numbering:
    def __init__(self, document: Part) -> None:
        self._levels: dict[str, dict[int, Level]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        self._restarts: set[tuple[str, int]] = set()
        for part in document.related("numbering"):
            self._read(part.root)

    def next(self, paragraph: ParagraphFormat) -> Number:
        """Counts this paragraph in its list, if it is in one."""
        levels = self._levels.get(paragraph.list_id, {})
        depth = paragraph.depth
        if depth is None:  # a style may leave it to the list, which names a style for each level
            depth = next((at for style in paragraph.lineage for at, each in levels.items() if each.style == style), 0)
        if depth not in levels:
            return Number()
        level, counts = levels[depth], self._counts[paragraph.list_id]
        if depth in counts and (paragraph.list_id, depth) not in self._restarts:
            counts[depth] += 1
        else:
            counts[depth] = level.start
        self._restarts.discard((paragraph.list_id, depth))
        for deeper in [at for at in counts if at > depth and (at not in levels or depth < levels[at].restarted_by)]:
            del counts[deeper]
        if level.numerals == "bullet":
            return Number("  " * depth + level.template, depth, level.indent)
        for above in range(depth):  # a level that was skipped counts as begun
            counts.setdefault(above, levels.get(above, Level()).start)

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            own = levels.get(at, Level())
            numerals = "decimal" if level.is_legal and own.numerals != "decimalZero" else own.numerals
            return spell(counts.get(at, own.start), numerals)

        return Number(re.sub(r"%([1-9])", number, level.template).strip(), depth, level.indent)

    def _read(self, root: Element) -> None:
        schemes = {attribute(each, "abstractNumId"): each for each in root.iterchildren("{*}abstractNum")}
        by_style = {setting(scheme, "styleLink"): scheme for scheme in schemes.values()}
        shared: dict[Element, tuple[dict[int, Level], dict[int, int]]] = {}
        for entry in root.iterchildren("{*}num"):
            list_id, scheme = attribute(entry, "numId"), schemes.get(setting(entry, "abstractNumId"))
            if style := setting(scheme, "numStyleLink"):
                scheme = by_style.get(style)
            if scheme is None:
                continue
            if scheme not in shared:
                shared[scheme] = _levels(scheme), {}
            levels = self._levels[list_id] = shared[scheme][0] | _levels(entry)
            self._counts[list_id] = shared[scheme][1]  # lists of one scheme go on from each other
            for override in entry.iterchildren("{*}lvlOverride"):
                depth, start = (
                    whole_number(attribute(override, "ilvl")),
                    whole_number(setting(override, "startOverride")),
                )
                if depth is not None and depth in levels and start is not None:
                    levels[depth] = levels[depth]._replace(start=start)
                    self._restarts.add((list_id, depth))


def _levels(owner: Element) -> dict[int, Level]:
    by_depth = {whole_number(attribute(element, "ilvl")) or 0: element for element in owner.iter("{*}lvl")}
    return {depth: _level(element, depth) for depth, element in by_depth.items() if depth in DEPTHS}


def _level(element: Element, depth: int) -> Level:
    numerals = attribute(next(element.iter("{*}numFmt"), None), "val") or "decimal"
    template = setting(element, "lvlText")
    if numerals == "bullet":
        sign = symbols.decode(template, attribute(child(element, "rPr", "rFonts"), "ascii"))
        template = sign if sign in MEANINGFUL_BULLETS else BULLET
    restart = whole_number(setting(element, "lvlRestart"))
    return Level(
        template,
        numerals,
        start=whole_number(setting(element, "start")) or 0,
        restarted_by=depth if restart is None else restart,
        is_legal=is_on(child(element, "isLgl")),
        style=setting(element, "pStyle"),
        indent=indent_of(child(element, "pPr")),
    )
