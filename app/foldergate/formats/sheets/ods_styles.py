"""OpenDocument's styles. A number style is turned into the format code that Excel would use, and shown as that is."""

import re

from foldergate.formats.marks import LOWERED, RAISED
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, attribute, child, local_name
from foldergate.formats.sheets.cells import Font, Style

# The short and the long form of each part of a date.
DATE_PARTS = {
    "year": ("yy", "yyyy"), "month": ("m", "mm"), "day": ("d", "dd"), "day-of-week": ("ddd", "dddd"),
    "hours": ("h", "hh"), "minutes": ("m", "mm"), "seconds": ("s", "ss"),
}  # fmt: skip
MAX_PLACES = 30
MAX_ANCESTORS = 20


class Styles:
    def __init__(self) -> None:
        self._properties: dict[tuple[str, str], dict[str, str]] = {}  # by family and name
        self._sections: dict[str, str] = {}  # of number styles, by name
        self._choices: dict[str, list[tuple[str, str]]] = {}  # a number style's conditions, and the styles they pick
        self._cell_styles: dict[str, Style] = {}

    def add(self, styles: Element) -> None:
        for style in styles:
            name = attribute(style, "name")
            if local_name(style) == "style":
                pairs = (pair for element in (style, *style) for pair in element.items())
                self._properties[attribute(style, "family"), name] = {
                    key.rpartition("}")[2]: text for key, text in pairs
                }
            elif ":datastyle:" in str(style.tag):
                self._sections[name] = "".join(_code(part, local_name(style) == "percentage-style") for part in style)
                self._choices[name] = [
                    (attribute(choice, "condition").removeprefix("value()"), attribute(choice, "apply-style-name"))
                    for choice in style.iterchildren("{*}map")
                ]

    def hides_table(self, name: str) -> bool:
        return self._property("table", name, "display") == "false"

    def cell(self, name: str) -> Style:
        if name not in self._cell_styles:
            code = self._format_code(self._property("table-cell", name, "data-style-name"))
            self._cell_styles[name] = Style(number_format(code), self.font("table-cell", name, Font()))
        return self._cell_styles[name]

    def font(self, family: str, name: str, outer: Font) -> Font:
        """The style's font. What it leaves unsaid is as in the `outer` one."""
        line = self._property(family, name, "text-line-through-style")
        line = line or self._property(family, name, "text-line-through-type")
        script = outer.look.script
        if position := self._property(family, name, "text-position"):
            script = LOWERED if position.startswith(("sub", "-")) else "" if position.startswith("0") else RAISED
        face = self._property(family, name, "font-name") or outer.name
        # A second declaration of Symbol is named Symbol1.
        return Font.of(re.sub(r"(?<=[a-z])\d$", "", face), line != "none" if line else outer.look.struck, script)

    def _property(self, family: str, name: str, key: str) -> str:
        for _ in range(MAX_ANCESTORS):
            properties = self._properties.get((family, name), {})
            if key in properties or "parent-style-name" not in properties:
                return properties.get(key, "")
            name = properties["parent-style-name"]
        return ""

    def _format_code(self, name: str) -> str:
        if name not in self._sections:
            return ""
        choices = self._choices[name]
        are_usual = [condition for condition, _ in choices] in ([">=0"], [">0", "<0"], [">0", "<0", "=0"])
        sections = [
            ("" if are_usual or index == 2 else f"[{condition.replace('!=', '<>')}]") + self._sections.get(other, "")
            for index, (condition, other) in enumerate(choices)
        ]
        return ";".join([*sections, self._sections[name]]) or '""'


def _code(part: Element, is_percentage: bool) -> str:
    name = local_name(part)
    if name in ("text", "currency-symbol"):
        return "".join(sign if sign == "%" and is_percentage else f"\\{sign}" for sign in part.text or "")
    if name in DATE_PARTS:
        code = DATE_PARTS[name][1 if attribute(part, "style") == "long" else 0]
        return f"mm{code}" if attribute(part, "textual") == "true" else code
    if name == "number":
        return _number(part)
    if name == "scientific-number":
        return f"0.{'0' * _count(part, 'decimal-places')}E+00"
    if name == "fraction":
        return f"# ?/{attribute(part, 'denominator-value') or '?' * max(_count(part, 'min-denominator-digits'), 1)}"
    return {"text-content": "@", "boolean": "General"}.get(name, "")


def _number(part: Element) -> str:
    places = ["0"] * _count(part, "min-integer-digits") or ["#"]
    if child(part, "embedded-text") is not None:
        places = ["#"] * (MAX_PLACES - len(places)) + places
        for text in part.iterchildren("{*}embedded-text"):
            if 0 <= (position := int(attribute(text, "position") or 0)) < MAX_PLACES:
                places[-1 - position] += "".join(f"\\{sign}" for sign in text.text or "")
    code = ("#," if attribute(part, "grouping") == "true" else "") + "".join(places)
    if decimals := _count(part, "min-decimal-places" if attribute(part, "min-decimal-places") else "decimal-places"):
        code += "." + "0" * decimals
    thousands = attribute(part, "display-factor").partition(".")[0].count("000")
    return code + "," * thousands


def _count(part: Element, name: str) -> int:
    return min(int(attribute(part, name) or 0), MAX_PLACES)
