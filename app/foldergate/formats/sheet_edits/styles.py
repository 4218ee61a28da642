"""The formats of a workbook's cells. One is added only where a value would not be readable without it."""

from copy import deepcopy
from functools import cache

from lxml import etree

from foldergate.formats.numbers.format_codes import BUILT_IN
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, Part, child, local_name
from foldergate.formats.sheet_edits.worksheet import Worksheet
from foldergate.processes.protocol import Unreadable

_TEXT_ID, _FIRST_CUSTOM_ID = 49, 164
_DEFAULT_WIDTH = 8.43


class Styles:
    def __init__(self, part: Part | None) -> None:
        self.part = part
        self._root = part.root if part else etree.Element("styleSheet")
        custom = self._root.iterfind("{*}numFmts/{*}numFmt")
        self._custom = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in custom}
        listed = self._root.iterfind("{*}cellXfs//{*}xf")
        self._formats = [each for each in listed if local_name(next(each.iterancestors())) != "Fallback"]
        self.is_changed = False
        self.derived = cache(self._derived)

    def _format(self, style: int) -> Element:
        return self._formats[style] if style < len(self._formats) else etree.Element("xf")

    def code(self, style: int) -> str:
        number = int(self._format(style).get("numFmtId", 0))
        return self._custom.get(number) or BUILT_IN.get(number) or ("@" if number == _TEXT_ID else "General")

    def shows_moments(self, style: int) -> bool:
        """Whether a number in this style is shown as a date or a time."""
        return not isinstance(number_format(self.code(style)).typed(1000.5), float)

    def is_locked(self, style: int) -> bool:
        protection = child(self._format(style), "protection")
        return protection is None or protection.get("locked") not in ("0", "false")

    def _derived(self, style: int, code: str = "", wraps: bool = False) -> int:
        """A style like this one, with another number format or with text that wraps."""
        if style >= len(self._formats):
            if wraps:
                return style
            raise Unreadable("it has no cell formats, which a date needs. Open it in Excel and save it")
        new = deepcopy(self._formats[style])
        if code:
            new.attrib.update({"numFmtId": str(self._number_of(code)), "applyNumberFormat": "1"})
        if wraps:
            alignment = _first_child(new, "alignment")
            if alignment.get("wrapText") in ("1", "true"):
                return style
            alignment.set("wrapText", "1")
            new.set("applyAlignment", "1")
        wanted = _settings(new)
        for index, each in enumerate(self._formats):  # so that repeated edits do not pile up equal styles
            if _settings(each) == wanted:
                return index
        listed = _first_child(self._root, "cellXfs")
        listed.append(new)
        self._formats.append(new)
        listed.set("count", str(len(self._formats)))
        self.is_changed = True
        return len(self._formats) - 1

    def _number_of(self, code: str) -> int:
        if code == BUILT_IN[1]:
            return 1
        for number, known in self._custom.items():
            if known.replace("\\", "") == code:  # Excel saves yyyy-mm-dd as yyyy\-mm\-dd
                return number
        taken = [int(each.get("numFmtId", 0)) for each in self._root.iter("{*}numFmt")]  # conditional formats' too
        number = max([_FIRST_CUSTOM_ID - 1, *taken]) + 1
        listed = _first_child(self._root, "numFmts")
        etree.SubElement(listed, _tag(listed, "numFmt"), numFmtId=str(number), formatCode=code)
        listed.set("count", str(len(listed)))
        self._custom[number] = code
        return number


def column_styles(sheet: Worksheet, last: int) -> dict[int, int]:
    """The style of the cells that a column does not list, up to the `last` column."""
    return {
        column: int(each.get("style", 0))
        for each in sheet.frame.iterfind("{*}cols/{*}col")
        for column in range(int(each.get("min", 1)), min(last, int(each.get("max", 0))) + 1)
    }


def widen(sheet: Worksheet, column: int, width: int) -> None:
    """A date in a column that is too narrow shows as ####."""
    defaults = child(sheet.frame, "sheetFormatPr")
    default = _DEFAULT_WIDTH if defaults is None else float(defaults.get("defaultColWidth", _DEFAULT_WIDTH))
    listed = list(sheet.frame.iterfind("{*}cols/{*}col"))
    own = next((each for each in listed if int(each.get("min", 0)) <= column <= int(each.get("max", 0))), None)
    if not 0 < (default if own is None else float(own.get("width", default))) < width:
        return
    if own is None:
        parent = sheet.add_to_frame("cols", after_rows=False)
        own = parent.makeelement(_tag(parent, "col"), min=str(column), max=str(column))
        parent.insert(sum(int(each.get("min", 0)) < column for each in parent), own)
    if int(own.get("min", 0)) < column:
        own.addprevious(own.makeelement(own.tag, dict(own.attrib) | {"max": str(column - 1)}))
    if int(own.get("max", 0)) > column:
        own.addnext(own.makeelement(own.tag, dict(own.attrib) | {"min": str(column + 1)}))
    own.attrib.update({"min": str(column), "max": str(column), "width": str(width), "customWidth": "1"})


def _settings(style: Element) -> list[dict[str, str]]:
    return [dict(each.attrib) for each in style.iter()]


def _tag(relative: Element, name: str) -> str:
    return str(relative.tag).removesuffix(local_name(relative)) + name


def _first_child(parent: Element, name: str) -> Element:
    """The child of this name. One that is missing is made, in the first place."""
    if (found := child(parent, name)) is None:
        found = parent.makeelement(_tag(parent, name))
        parent.insert(0, found)
    return found
