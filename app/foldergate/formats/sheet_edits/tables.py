"""A table of a sheet: a named area with a header, whose columns formulas refer to by name."""

import re

from foldergate.formats.package import Part, is_set
from foldergate.formats.sheets.cells import Area
from foldergate.formats.sheets.xlsx import unescaped_text
from foldergate.processes.protocol import Unreadable

_SPECIFIER = re.compile(r"\[((?:'.|[^\[\]'])*)\]", re.DOTALL)


class Table:
    def __init__(self, sheet: str, part: Part) -> None:
        self.sheet, self.part = sheet, part
        root = part.root
        self.name = root.get("displayName") or root.get("name", "")
        if not (area := Area.parse(root.get("ref", ""))):
            raise Unreadable("one of its tables is damaged")
        self.area = area
        self.has_header = root.get("headerRowCount", "1") != "0"
        self.has_totals = root.get("totalsRowCount", "0") != "0"
        columns = dict(enumerate(root.iterfind("{*}tableColumns/{*}tableColumn"), area.left))
        self.headers = {column: unescaped_text(each.get("name", "")) for column, each in columns.items()}
        self.formulas = {
            column: (formula.text, is_set(formula, "array"))
            for column, each in columns.items()
            for formula in each.iterchildren("{*}calculatedColumnFormula")
            if formula.text
        }
        self.is_changed = False

    @property
    def body(self) -> Area:
        top, bottom = self.area.top, self.area.bottom
        return self.area._replace(
            top=top + 1 if self.has_header else top, bottom=bottom - 1 if self.has_totals else bottom
        )

    def grow(self, last_row: int) -> None:
        """So that its data ends in `last_row`."""
        root, before = self.part.root, self.body.bottom
        for element in root.iter("{*}autoFilter", "{*}sortState", "{*}sortCondition"):
            if (area := Area.parse(element.get("ref", ""))) and area.bottom >= before:
                element.set("ref", str(area._replace(bottom=last_row)))
        self.area = self.area._replace(bottom=self.area.bottom + last_row - before)
        root.set("ref", str(self.area))
        self.note_data()

    def note_data(self) -> None:
        """A table with no data has one empty row, which is marked as not being part of it."""
        self.part.root.attrib.pop("insertRow", None)
        self.is_changed = True

    def resolve(self, specifier: str) -> tuple[Area, bool] | None:
        """What [Price] or [[#This Row],[Net]:[Gross]] stands for, and whether only the formula's own row is meant."""
        items = [item for item in _SPECIFIER.findall(specifier) if item]
        parts = {item.lower() for item in items if item.startswith("#")}
        by_name = {name.lower(): column for column, name in self.headers.items()}
        names = [re.sub("'(.)", r"\1", item).lower() for item in items if not item.startswith("#")]
        if not set(names) <= by_name.keys():
            return None
        columns = [by_name[name] for name in names] or [self.area.left, self.area.right]
        rows = {"#all": (self.area.top, self.area.bottom)}
        rows["#data"] = rows["#this row"] = (self.body.top, self.body.bottom)
        if self.has_header:
            rows["#headers"] = (self.area.top, self.area.top)
        if self.has_totals:
            rows["#totals"] = (self.area.bottom, self.area.bottom)
        if not parts <= rows.keys():
            return None
        ends = [row for part in parts or {"#data"} for row in rows[part]]
        return Area(min(ends), min(columns), max(ends), max(columns)), "#this row" in parts
