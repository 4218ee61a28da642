"""The formulas of a workbook, and which of them depend on a change."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import formualizer

from foldergate.formats.package import is_set
from foldergate.formats.sheet_edits import markup
from foldergate.formats.sheet_edits.analysis import Analysis
from foldergate.formats.sheet_edits.areas import AreaIndex, around, places
from foldergate.formats.sheet_edits.markup import Tag
from foldergate.formats.sheet_edits.references import Fillable
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Worksheet
from foldergate.formats.sheets.cells import Area
from foldergate.processes.protocol import Unreadable

MAX_FORMULAS = 400_000
_STRETCH_ROWS = 256
Place = tuple[str, int, int]  # a sheet's name, a row and a column


class Family:
    """A formula and the copies of it that were filled down or across. It is analysed once for all of them."""

    def __init__(self, workbook: Workbook, place: Place, text: str, array: Area | None = None) -> None:
        self.sheet, self.row, self.column = place
        self.text, self.array = text, array
        self.analysis = Analysis(workbook, *place, text)

    def text_at(self, row: int, column: int) -> str | None:
        fillable = _fillable(self.text)
        return fillable.moved(row - self.row, column - self.column) if fillable else None


@lru_cache(maxsize=1024)
def _fillable(text: str) -> Fillable | None:
    try:
        return Fillable(text)
    except formualizer.TokenizerError:
        return None


class Formula(NamedTuple):
    family: Family
    row: int
    column: int
    has_value: bool  # one that can be relied on, as long as nothing that it reads changes

    @property
    def place(self) -> Place:
        return self.family.sheet, self.row, self.column

    @property
    def area(self) -> Area:
        """The cells that it fills."""
        return self.family.array or Area(self.row, self.column, self.row, self.column)

    @property
    def offset(self) -> tuple[int, int]:
        return self.row - self.family.row, self.column - self.family.column

    def reads(self) -> list[tuple[str, Area]]:
        down, across = self.offset
        return [(read.sheet, read.range.area(down, across)) for read in self.family.analysis.reads]


def all_formulas(workbook: Workbook) -> list[Formula]:
    count = sum(sheet.count_formulas() for sheet in workbook.sheets.values())
    if count > MAX_FORMULAS:
        raise Unreadable(f"it has {count:,} formulas, and cells can be edited up to {MAX_FORMULAS:,}")
    return [formula for sheet in workbook.sheets.values() for formula in _formulas(workbook, sheet)]


def _formulas(workbook: Workbook, sheet: Worksheet) -> Iterator[Formula]:
    settings = workbook.calculation
    is_current = settings is None or not (is_set(settings, "fullCalcOnLoad") or settings.get("calcMode") == "manual")
    shared: dict[str, Family] = {}
    above: dict[int, Family] = {}
    copies = []
    for row, column, cell in sheet.formulas():
        assert cell.formula
        place, listed = (sheet.name, row, column), cell.formula.attributes
        has_value = is_current and (bool(cell.value) or (cell.value == "" and cell.attributes.get("t") == "str"))
        kind, text = listed.get("t"), markup.unescaped(cell.formula.content)
        if kind in ("array", "dataTable"):
            array = Area.parse(listed.get("ref", "")) or Area(row, column, row, column)
            family = Family(workbook, place, text if kind == "array" else _what_if(array, cell.formula), array)
        elif kind == "shared" and not text:
            copies.append((listed.get("si", ""), row, column, has_value))  # its text may be in a later cell
            continue
        elif not text:
            continue  # marks a cell of an array for recalculation
        elif column in above and above[column].text_at(row, column) == text:
            family = above[column]
        else:
            family = above[column] = Family(workbook, place, text)
        if kind == "shared":
            shared[listed.get("si", "")] = family
        yield Formula(family, row, column, has_value)
    for index, row, column, has_value in copies:
        yield Formula(shared.get(index) or Family(workbook, (sheet.name, row, column), "("), row, column, has_value)


def _what_if(area: Area, tag: Tag) -> str:
    """A formula that reads what a what-if table does: the row above it, the column to its left, and its input cells."""
    top, left = max(1, area.top - 1), max(1, area.left - 1)
    edges = [str(Area(top, left, top, area.right)), str(Area(top, left, area.bottom, left))]
    return f"TABLE({','.join(edges + [tag.attributes[name] for name in ('r1', 'r2') if name in tag.attributes])})"


def unshare(workbook: Workbook, sheet: Worksheet, indexes: set[str]) -> None:
    """Give each cell of these shared formulas its own text, since the one cell that holds it is to be replaced."""
    cells = [
        (row, column, cell, cell.formula)
        for row, column, cell in sheet.formulas()
        if cell.formula
        and cell.formula.attributes.get("t") == "shared"
        and cell.formula.attributes.get("si") in indexes
    ]
    families = {
        tag.attributes["si"]: Family(workbook, (sheet.name, row, column), markup.unescaped(tag.content))
        for row, column, _, tag in cells
        if tag.content
    }
    for row, column, cell, tag in cells:
        if (text := families[tag.attributes["si"]].text_at(row, column)) is None:
            raise Unreadable("the cell shares a formula with others, and that formula is not understood")
        sheet.put(row, column, cell._replace(formula=Tag({}, markup.escaped_formula(text))))
    sheet.commit()


class Readers:
    """Finds the formulas that read a cell.

    Most formulas are copies down a long column, far from any change. A stretch of copies is first indexed as one, by
    all that it reads, and its formulas are indexed only once a cell of that is asked for.
    """

    def __init__(self, formulas: Iterable[Formula]) -> None:
        self._stretches: defaultdict[str, AreaIndex[list[Formula]]] = defaultdict(AreaIndex)
        self._formulas: defaultdict[str, AreaIndex[Formula]] = defaultdict(AreaIndex)
        stretches = defaultdict(list)
        for formula in formulas:
            stretches[formula.family, formula.column, formula.row // _STRETCH_ROWS].append(formula)
        for stretch in stretches.values():
            stretch.sort(key=attrgetter("row"))
            for (sheet, first), (_, last) in zip(stretch[0].reads(), stretch[-1].reads(), strict=True):
                self._stretches[sheet].add(around(first, last), stretch)

    def take(self, sheet: str, row: int, column: int) -> Iterator[Formula]:
        """A formula that has been given for one cell may not be given again for another."""
        for stretch in self._stretches[sheet].take(row, column):
            while stretch:
                formula = stretch.pop()
                for name, area in formula.reads():
                    self._formulas[name].add(area, formula)
        return self._formulas[sheet].take(row, column)


def dependents(formulas: Collection[Formula], changed: Iterable[Place]) -> dict[Place, Formula]:
    """The formulas in the changed cells, and those that read one, directly or through each other."""
    starts, readers = set(changed), Readers(formulas)
    waiting = [formula for formula in formulas if formula.place in starts]
    waiting += [formula for place in starts for formula in readers.take(*place)]
    found = {}
    while waiting:
        if (formula := waiting.pop()).place not in found:
            found[formula.place] = formula
            for row, column in places(formula.area):
                waiting += readers.take(formula.family.sheet, row, column)
    return found
