"""HTML as a browser shows it, for mail, books and exports. A file named .html is source, and does not come here."""

import re
from collections.abc import Iterator

from lxml import etree

from foldergate.formats.drawings import link
from foldergate.formats.marks import LOWERED, PLAIN, RAISED, Look, Span, marked
from foldergate.formats.numerals import spell
from foldergate.formats.package import Element
from foldergate.formats.prose.css import Stylesheet
from foldergate.formats.prose.lines import Cell, Line, prefixed, table
from foldergate.processes.protocol import Unreadable

_UNSEEN = frozenset({"head", "script", "style", "title", "template", "xml", "rp", "annotation", "annotation-xml"})
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    {
        *_HEADINGS,
        *("p", "div", "pre", "blockquote", "center", "address", "hr", "form", "fieldset", "details", "summary"),
        *("section", "article", "aside", "nav", "header", "footer", "main", "figure", "figcaption", "caption"),
        *("ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th"),
    }
)
_SCRIPTS = {"sup": RAISED, "super": RAISED, "sub": LOWERED}
_NUMERALS = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
}
_FORMULAS = {
    **dict.fromkeys((("msup", 2), ("mover", 2)), "{}^{}"),
    **dict.fromkeys((("msub", 2), ("munder", 2)), "{}_{}"),
    **dict.fromkeys((("msubsup", 3), ("munderover", 3)), "{}_{}^{}"),
    ("mfrac", 2): "{}/{}",
    ("mroot", 2): "{}^(1/{})",
}
_SPACES = re.compile(r"[ \t\r\n\f]+")
# XHTML may close any element in its opening tag, which HTML ignores: all that follows <title/> would be the title.
_SELF_CLOSED = re.compile(r"<(?!br\b)(\w++)([^<>]*)/>")


def parse(source: str, is_xhtml: bool = False) -> Element:
    if is_xhtml:
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    # A browser goes on after these, and mail gateways add their notices there.
    source = re.sub(r"(?i)</(?:body|html)\s*>", "", source)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace"), parser)
    return etree.Element("html") if root is None else root


def lines(root: Element, linked_css: str = "") -> list[Line]:
    css = "\n".join([linked_css, *(style.text or "" for style in root.iter("style"))])
    try:
        return _Reader(Stylesheet(css)).block(root, PLAIN)
    except RecursionError:
        raise Unreadable("its HTML is nested too deeply") from None


class _Reader:
    def __init__(self, stylesheet: Stylesheet) -> None:
        self._stylesheet = stylesheet

    def block(self, element: Element, outer: Look) -> list[Line]:
        look = self._look(element, outer)
        if element.tag in ("table", "tr") and not _is_layout(element):
            return list(self._table(element, look))
        if element.tag in ("ol", "ul"):
            return list(self._list(element, look))
        found: list[Line] = []
        spans: list[Span] = []
        for piece in self._content(element, look, element.tag == "pre"):
            if isinstance(piece, Span):
                spans.append(piece)
            else:
                found += [*_paragraph(spans, element), *piece]
                spans = []
        found += _paragraph(spans, element)
        if found and element.tag in _HEADINGS:
            return [Line(" ".join(line.text for line in found), _HEADINGS[str(element.tag)])]
        if element.tag == "blockquote":  # in a reply, these are somebody else's words
            return [Line("> " + line.text.replace("\n", "\n> ")) for line in found]
        return found

    def _content(self, element: Element, look: Look, keeps_spaces: bool) -> Iterator[Span | list[Line]]:
        yield _span(element.text, look, keeps_spaces)
        for inner in element:
            if inner.tag in _BLOCKS:
                yield self.block(inner, look)
            elif inner.tag not in _UNSEEN:
                yield from self._inline(inner, self._look(inner, look), keeps_spaces)
            yield _span(inner.tail, look, keeps_spaces)

    def _inline(self, element: Element, look: Look, keeps_spaces: bool) -> Iterator[Span | list[Line]]:
        if element.tag == "br":
            yield Span("\n")
        elif element.tag in ("img", "image"):
            # A mail's own pictures are attachments, and are often described by their names, which may be denied.
            text = "" if element.get("src", "").startswith("cid:") else " ".join(element.get("alt", "").split())
            yield Span(f"[image: {text}]" if text else "[image]", look)
        elif element.tag == "input" and element.get("type") in ("checkbox", "radio"):
            yield Span("☐" if element.get("checked") is None else "☒", look)
        elif element.tag == "math":
            yield Span(element.get("alttext") or _formula(element), look)
        else:
            yield from self._content(element, look, keeps_spaces)
            if element.tag == "a" and element.get("href", "").startswith(("http://", "https://", "mailto:")):
                yield Span(link("".join(element.itertext()), element.get("href", "")), look._replace(script=""))

    def _list(self, element: Element, look: Look) -> Iterator[Line]:
        step = 1 if element.get("reversed") is None else -1
        number = _number(element, "start", 1 if step > 0 else len(element.findall("li"))) - step
        own = self._stylesheet.of(element)
        style = own.get("list-style-type") or own.get("list-style") or element.get("type", "")
        yield from _paragraph([_span(element.text, look, False)], element)
        for item in element:
            prefix = ""
            if item.tag == "li":
                number = _number(item, "value", number + step)
                if style != "none":
                    prefix = f"{spell(number, _NUMERALS.get(style, 'decimal'))}. " if element.tag == "ol" else "- "
            if item.tag not in _UNSEEN:
                yield from prefixed(prefix, self.block(item, look))
            yield from _paragraph([_span(item.tail, look, False)], element)

    def _table(self, element: Element, look: Look) -> Iterator[Line]:
        rows = []
        for inner in element.iter("tr", "caption"):
            if inner.tag == "caption":
                yield from self.block(inner, look)
                continue
            row_look = self._look(inner, look)
            cells = inner.iter("td", "th")
            rows.append([Cell(self.block(c, row_look), _number(c, "colspan"), _number(c, "rowspan")) for c in cells])
        yield from table(rows)

    def _look(self, element: Element, outer: Look) -> Look:
        style = self._stylesheet.of(element)
        decoration = style.get("text-decoration", "") + style.get("text-decoration-line", "")
        is_hidden = style.get("display") == "none" or style.get("visibility") == "hidden"
        return Look(
            script=_script(element, style) or outer.script,
            struck=outer.struck or element.tag in ("s", "strike", "del") or "line-through" in decoration,
            hidden=outer.hidden or is_hidden or element.get("hidden") is not None,
        )


def _script(element: Element, style: dict[str, str]) -> str:
    is_moved_up = style.get("position") == "relative" and re.fullmatch(r"-0?\.[2-9][0-9]*em", style.get("top", ""))
    if is_moved_up and element.tag == "span":
        return RAISED
    return _SCRIPTS.get(str(element.tag)) or _SCRIPTS.get(style.get("vertical-align", ""), "")


def _formula(element: Element) -> str:
    """MathML on one line."""
    parts = [_formula(inner) for inner in element if inner.tag not in _UNSEEN]
    shape = _FORMULAS.get((str(element.tag), len(parts)))
    if shape:
        return shape.format(*(part if len(part) == 1 else f"({part})" for part in parts))
    text = (element.text or "").strip() + "".join(parts)
    return f"√({text})" if element.tag == "msqrt" else text


def _span(text: str | None, look: Look, keeps_spaces: bool) -> Span:
    return Span(text or "" if keeps_spaces else _SPACES.sub(" ", text or ""), look)


def _paragraph(spans: list[Span], element: Element) -> list[Line]:
    text = marked(spans)
    if element.tag != "pre":
        text = "\n".join(filter(None, (re.sub("  +", " ", line).strip() for line in text.split("\n"))))
    return [Line(text.strip("\n"))] if text.strip() else []


def _is_layout(element: Element) -> bool:
    """Mail is laid out with tables, whose rows mean nothing. Tables without proper rows are read the same way."""
    if element.find(".//table") is not None:
        return True
    return not any(len(row.findall("td") + row.findall("th")) > 1 for row in element.iter("tr"))


def _number(element: Element, name: str, default: int = 1) -> int:
    value = element.get(name, "").strip()
    return int(value) if re.fullmatch(r"-?[0-9]{1,9}", value) else default
