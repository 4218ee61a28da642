"""What Word, Excel and PowerPoint share: table rows, pictures, diagrams and the text of shapes."""

import re
from collections.abc import Iterable, Iterator

from foldergate.formats import equations, symbols
from foldergate.formats.marks import LOWERED, RAISED, Look, Span, marked
from foldergate.formats.numerals import spell
from foldergate.formats.package import Element, Part, attribute, child, local_name
from foldergate.formats.sources import ParagraphText

# What stands in a table's cell that is part of its neighbour. Left empty, it would read as having no value.
MERGED_LEFT, MERGED_UP = "[merged left]", "[merged up]"
SCHEME = re.compile("^(https?://|mailto:|tel:)")
NUMERALS = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def table_row(cells: Iterable[Iterable[str]]) -> str:
    """One line for a row, given the lines of each cell."""
    return "| " + " | ".join(" ↵ ".join(lines).replace("\n", " ↵ ").replace("|", "\\|") for lines in cells) + " |"


def paragraphs(element: Element, part: Part | None = None) -> Iterator[str]:
    """With the `part` that holds them, links show where they lead, and the lines can be edited."""
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for paragraph in element.iter("{*}p"):
        properties = child(paragraph, "pPr")
        depth = 0 if properties is None else min(int(properties.get("lvl", 0)), 8)
        defaults = child(paragraph.getparent(), "lstStyle", f"lvl{depth + 1}pPr", "defRPr")
        spans = list(_spans(paragraph, {} if defaults is None else dict(defaults.items()), part))
        if (text := marked(spans)).strip():
            label = "  " * depth + _number(child(properties, "buAutoNum"), depth, counts)
            yield ParagraphText(label + text).of(part, [paragraph], spans, label) if part else label + text


def description(properties: Element | None) -> str:
    return "" if properties is None else " ".join(properties.get("descr", "").split())


def picture(description: str) -> str:
    return f"[image: {' '.join(description.split())}]" if description.strip() else "[image]"


def diagram(graphic: Element | None, part: Part) -> Iterator[str]:
    """The text of the SmartArt that this graphicData element shows, if it shows any."""
    if data := part.linked(attribute(child(graphic, "relIds"), "dm")):
        yield from paragraphs(data.root)


def link(text: str, target: str) -> str:
    """What follows a link's text: its address, unless the text says as much."""
    text, place = (SCHEME.sub("", each.strip()).rstrip("/") for each in (text, target))
    return f" <{target}>" if text and place and text != place else ""


def _spans(parent: Element, defaults: dict[str, str], part: Part | None) -> Iterator[Span]:
    linked: list[str] = []  # a link's text may be split over several runs
    for run in parent:
        name = local_name(run)
        if name == "br":
            yield Span("\n", node=run)
        elif name in ("r", "fld"):
            properties = child(run, "rPr")
            style = defaults if properties is None else defaults | dict(properties.items())
            baseline = style.get("baseline", "0")
            script = "" if baseline.startswith("0") else LOWERED if baseline.startswith("-") else RAISED
            text = _in_font(run.findtext("{*}t", ""), properties)
            yield Span(text, Look(script, style.get("strike", "noStrike") != "noStrike"), child(run, "t"))
            link_id = attribute(child(properties, "hlinkClick"), "id")
            if part and (target := part.links.get(link_id)) and target.external:
                linked.append(text)
                if link_id != attribute(child(run.getnext(), "rPr", "hlinkClick"), "id"):
                    yield Span(link("".join(linked), target.target))
                    linked.clear()
        elif name == "oMath":
            yield Span(equations.linear(run), node=run)
        elif name not in ("pPr", "Fallback"):
            yield from _spans(run, defaults, part)


def _in_font(text: str, properties: Element | None) -> str:
    latin, signs = (child(properties, kind) for kind in ("latin", "sym"))
    if latin is not None and symbols.is_symbol_font(latin.get("typeface", "")):
        return symbols.decode(text, latin.get("typeface", ""))
    # The font for signs is used only for codes of private use, and stays set on the words that are typed after one.
    return symbols.decode(text, "" if signs is None else signs.get("typeface", ""), only_private=True)


def _number(numbering: Element | None, depth: int, counts: dict[int, tuple[tuple[str, int], int]]) -> str:
    """A paragraph's automatic number. `counts` holds the scheme and the last number at each depth."""
    for deeper in [each for each in counts if each > depth]:
        del counts[deeper]
    previous = counts.pop(depth, None)
    if numbering is None:
        return ""
    kind, start = scheme = numbering.get("type", ""), int(numbering.get("startAt", 1))
    number = previous[1] + 1 if previous and previous[0] == scheme else start
    counts[depth] = scheme, number
    shape = next((shape for ending, shape in PUNCTUATION.items() if kind.endswith(ending)), "{}")
    return shape.format(spell(number, NUMERALS.get(kind[:7], "decimal"))) + " "
