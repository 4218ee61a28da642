"""What a paragraph or a run looks like, once its own properties are laid over those of its styles."""

import re
from typing import NamedTuple

from foldergate.formats.marks import LOWERED, RAISED, Look
from foldergate.formats.package import Element, Part, attribute, child, is_on, local_name, setting

SCRIPTS = {"superscript": RAISED, "subscript": LOWERED}
# When two of the styles of a run, its paragraph and its table turn one of these on, they cancel out.
TOGGLES = ("strike", "vanish")
COLOURS = ("color", "shd", "highlight")
MEANINGFUL = tuple(f"{{*}}{name}" for name in (*TOGGLES, "dstrike", "vertAlign", "position", "rFonts", *COLOURS))
LEAST_SHIFT = 6  # in half points; less is mere adjustment. LibreOffice writes some superscripts as a shift
MAX_ANCESTORS = 50


class ParagraphFormat(NamedTuple):
    style: str = ""
    heading_level: int = 0
    list_id: str = ""
    depth: int | None = None  # in its list, from 0
    indent: int | None = None  # from the left margin, in twentieths of a point
    is_shaded: bool = False
    lineage: tuple[str, ...] = ()  # its style and those that this is based on, nearest first


class RunFormat(NamedTuple):
    look: Look
    font: str
    shift: str  # RAISED or LOWERED, if the run is moved off the line without being a superscript or subscript
    is_white: bool = False  # and has no colour of its own behind it


class Styles:
    def __init__(self, document: Part) -> None:
        roots = [part.root for part in document.related("styles")]
        self._styles = {attribute(each, "styleId"): each for root in roots for each in root.iterchildren("{*}style")}
        defaults = (name for name, style in self._styles.items() if _is_default_for_paragraphs(style))
        self._default_style = next(defaults, "")
        self._defaults = _run_settings(child(roots[0], "docDefaults", "rPrDefault", "rPr")) if roots else {}
        self._paragraphs: dict[str, ParagraphFormat] = {}
        self._runs: dict[tuple[str, str, str], dict[str, str]] = {}

    def paragraph(self, properties: Element | None) -> ParagraphFormat:
        name = setting(properties, "pStyle") or self._default_style
        if name not in self._paragraphs:
            lineage = self._lineage(name)
            inherited = ParagraphFormat(name, lineage=tuple(lineage))
            for style in (self._styles[each] for each in reversed(lineage)):
                # A style's id is translated, but the name of a built-in one is always English.
                if heading := re.fullmatch(r"heading ([1-9])|title", setting(style, "name").lower()):
                    inherited = inherited._replace(heading_level=int(heading[1] or 1))
                inherited = _overlaid(inherited, child(style, "pPr"))
            self._paragraphs[name] = inherited
        return _overlaid(self._paragraphs[name], properties)

    def run(self, properties: Element | None, paragraph_style: str, table_style: str = "") -> RunFormat:
        key = table_style, paragraph_style, setting(properties, "rStyle")
        if key not in self._runs:
            layers = [self._style_settings(name) for name in key]
            self._runs[key] = self._defaults | layers[0] | layers[1] | layers[2]
            for toggle in TOGGLES:
                if values := [layer[toggle] for layer in layers if toggle in layer]:
                    self._runs[key][toggle] = "on" if values.count("on") % 2 else ""
        settings = self._runs[key] | _run_settings(properties)
        is_struck = bool(settings.get("strike") or settings.get("dstrike"))
        look = Look(settings.get("vertAlign", ""), is_struck, bool(settings.get("vanish")))
        is_white = settings.get("color") == "FFFFFF" and not settings.get("shd") and not settings.get("highlight")
        return RunFormat(look, settings.get("rFonts", ""), settings.get("position", ""), is_white)

    def _style_settings(self, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for each in reversed(self._lineage(name)):
            settings |= _run_settings(child(self._styles[each], "rPr"))
        return settings

    def _lineage(self, name: str) -> list[str]:
        names: list[str] = []
        while name in self._styles and name not in names and len(names) < MAX_ANCESTORS:
            names.append(name)
            name = setting(self._styles[name], "basedOn")
        return names


def indent_of(properties: Element | None) -> int | None:
    indents = child(properties, "ind")
    return whole_number(attribute(indents, "left") or attribute(indents, "start"))


def whole_number(text: str) -> int | None:
    return int(text) if text.removeprefix("-").isdecimal() else None


def _is_coloured(background: Element) -> bool:
    """For shading or highlighting."""
    is_plain = attribute(background, "val") in ("clear", "nil", "none", "white")
    return not is_plain or attribute(background, "fill").upper() not in ("", "AUTO", "FFFFFF")


def _is_default_for_paragraphs(style: Element) -> bool:
    return attribute(style, "type") == "paragraph" and attribute(style, "default") in ("1", "true", "on")


def _overlaid(inherited: ParagraphFormat, properties: Element | None) -> ParagraphFormat:
    result = inherited
    for element in (
        () if properties is None else properties.iterchildren("{*}outlineLvl", "{*}numPr", "{*}ind", "{*}shd")
    ):
        name = local_name(element)
        if name == "outlineLvl" and (level := whole_number(attribute(element, "val"))) is not None:
            result = result._replace(heading_level=(level + 1) % 10)  # 9 means body text
        elif name == "numPr":
            if list_id := setting(element, "numId"):
                result = result._replace(list_id=list_id, indent=None)  # the list's indent replaces an inherited one
            if (depth := whole_number(setting(element, "ilvl"))) is not None:
                result = result._replace(depth=depth)
        elif name == "shd":
            result = result._replace(is_shaded=_is_coloured(element))
        elif name == "ind" and (indent := indent_of(properties)) is not None:
            result = result._replace(indent=indent)
    return result


def _run_settings(properties: Element | None) -> dict[str, str]:
    """Those that can change the meaning. An empty value turns off what is inherited."""
    settings = {}
    for element in () if properties is None else properties.iterchildren(*MEANINGFUL):
        name = local_name(element)
        if name == "vertAlign":
            settings[name] = SCRIPTS.get(attribute(element, "val"), "")
        elif name == "position":
            shift = whole_number(attribute(element, "val")) or 0
            settings[name] = RAISED if shift >= LEAST_SHIFT else LOWERED if shift <= -LEAST_SHIFT else ""
        elif name == "color":
            settings[name] = attribute(element, "val").upper()
        elif name in COLOURS:
            settings[name] = "on" if _is_coloured(element) else ""
        elif name == "rFonts":
            if font := attribute(element, "asciiTheme") or attribute(element, "ascii") or attribute(element, "hAnsi"):
                settings[name] = font
        else:
            settings[name] = "on" if is_on(element) else ""
    return settings
