"""Word's automatic numbers. They are not in the text, yet people cite "clause 4.2"."""

import re

from foldergate.formats.package import Element, Part, attribute, child, setting

ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


class Numbering:
    def __init__(self, document: Part) -> None:
        self._levels: dict[str, dict[int, Element]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        for part in document.related("numbering"):
            schemes = {attribute(each, "abstractNumId"): each for each in part.root.iterchildren("{*}abstractNum")}
            by_style = {setting(scheme, "styleLink"): scheme for scheme in schemes.values()}
            counts: dict[Element, dict[int, int]] = {}
            for entry in part.root.iterchildren("{*}num"):
                list_id, scheme = attribute(entry, "numId"), schemes.get(setting(entry, "abstractNumId"))
                if style := setting(scheme, "numStyleLink"):
                    scheme = by_style.get(style)
                if scheme is None:
                    continue
                levels = (*scheme.iter("{*}lvl"), *entry.iter("{*}lvl"))
                self._levels[list_id] = {int(attribute(level, "ilvl") or 0): level for level in levels}
                self._counts[list_id] = counts.setdefault(scheme, {})  # lists of one scheme go on from each other
                for override in entry.iterchildren("{*}lvlOverride"):
                    if start := setting(override, "startOverride"):
                        self._restarts[list_id, int(attribute(override, "ilvl"))] = int(start)

    def next(self, list_id: str, depth: int) -> str:
        """The prefix of the list's next paragraph at this depth."""
        levels = self._levels.get(list_id, {})
        if depth not in levels:
            return ""
        counts = self._counts[list_id]

        def start(index: int) -> int:
            return int(setting(levels.get(index), "start") or 0)

        def number(place: re.Match[str]) -> str:
            index = int(place[1]) - 1
            style = "decimal" if child(levels[depth], "isLgl") is not None else setting(levels.get(index), "numFmt")
            return _spell(counts.setdefault(index, start(index)), style)

        counts[depth] = self._restarts.pop((list_id, depth), counts.get(depth, start(depth) - 1) + 1)
        for deeper in [index for index in counts if index > depth]:
            del counts[deeper]
        if setting(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "- "
        prefix = re.sub(r"%([1-9])", number, setting(levels[depth], "lvlText"))
        return prefix and prefix + " "


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter") and 0 < number < 4000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, value in ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    else:
        text = "" if style == "none" else str(number).zfill(2 if style == "decimalZero" else 1)
    return text.upper() if style.startswith("upper") else text
