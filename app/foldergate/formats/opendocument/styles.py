"""What OpenDocument's styles say about text, and how its lists are numbered."""

import re

from foldergate.formats.marks import LOWERED, RAISED, Look
from foldergate.formats.numerals import spell
from foldergate.formats.package import Element, attribute, local_name

MAX_LEVEL = 10
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}


class Styles:
    def __init__(self, common: Element, own: Element) -> None:
        """Each part has automatic styles of its own, whose names the other part may use too."""
        self._styles: dict[tuple[str, str], Element] = {}
        self._resolved: dict[tuple[str, str], dict[str, str]] = {}
        self._lists: dict[str, Element] = {}
        self.outline: Element | None = None
        for style in (*common.iterfind("{*}styles/*"), *own.iterfind("{*}automatic-styles/*")):
            match local_name(style):
                case "style":
                    self._styles[attribute(style, "family"), attribute(style, "name")] = style
                case "list-style":
                    self._lists[attribute(style, "name")] = style
                case "outline-style":
                    self.outline = self._lists[attribute(style, "name")] = style

    def of(self, family: str, name: str) -> dict[str, str]:
        """The style's attributes and properties by their local names, with those that it inherits."""
        key = family, name
        if key not in self._resolved:
            self._resolved[key] = {}  # in case it is its own ancestor
            if (style := self._styles.get(key)) is not None:
                own = {tag.rpartition("}")[2]: value for each in (style, *style) for tag, value in each.items()}
                self._resolved[key] = self.of(family, attribute(style, "parent-style-name")) | own
        return self._resolved[key]

    def look(self, family: str, name: str, outer: Look) -> Look:
        style = self.of(family, name)
        if position := style.get("text-position"):
            is_level = re.match(r"-?0+(\.0*)?%", position)
            outer = outer._replace(script="" if is_level else LOWERED if position.startswith(("sub", "-")) else RAISED)
        if line := style.get("text-line-through-style"):
            outer = outer._replace(struck=line != "none")
        return outer._replace(hidden=True) if style.get("display") == "none" else outer

    def list_style(self, name: str) -> Element | None:
        return self._lists.get(name)


class Counter:
    """The numbers of one list, which may go on after other paragraphs."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def next_label(self, style: Element | None, level: int, start_value: str = "") -> str:
        levels = {} if style is None else {int(attribute(each, "level") or 1): each for each in style}
        own = levels.get(level)
        for outer in range(1, level):
            self._numbers.setdefault(outer, _first(levels.get(outer)))
        number = self._numbers[level] + 1 if level in self._numbers else _first(own)
        self._numbers = {each: value for each, value in self._numbers.items() if each < level}
        self._numbers[level] = int(start_value) if start_value else number
        if own is None or local_name(own).endswith(("bullet", "image")):
            del self._numbers[level]
            return "- "

        def spelled(each: int) -> str:
            return spell(
                self._numbers.get(each, 1), _NUMERALS.get(attribute(levels.get(each), "num-format"), "decimal")
            )

        if pattern := attribute(own, "num-list-format"):
            label = re.sub(r"%([0-9]+)%", lambda found: spelled(int(found[1])), pattern)
        else:
            shown = range(max(1, level + 1 - int(attribute(own, "display-levels") or 1)), level + 1)
            numbers = ".".join(filter(None, map(spelled, shown)))
            label = attribute(own, "num-prefix") + numbers + attribute(own, "num-suffix")
        return f"{label.strip()} " if label.strip() else ""


def _first(level: Element | None) -> int:
    return int(attribute(level, "start-value") or 1)
