"""Cells that Excel would not let a person change either."""

from collections.abc import Iterator

from foldergate.errors import Refusal
from foldergate.formats.package import child, is_set
from foldergate.formats.sheet_edits.areas import holds, overlap, places
from foldergate.formats.sheet_edits.references import address
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Worksheet
from foldergate.formats.sheets.cells import Area

Block = dict[tuple[int, int], str]  # the text for each row and column


def refusal(cause: str) -> Refusal:
    return Refusal(f"{cause} Nothing was changed.", "cells cannot be changed")


def bounds(block: Block) -> Area:
    rows, columns = [row for row, _ in block], [column for _, column in block]
    return Area(min(rows), min(columns), max(rows), max(columns))


def merges(sheet: Worksheet) -> Iterator[Area]:
    listed = sheet.frame.iterfind("{*}mergeCells/{*}mergeCell")
    return filter(None, (Area.parse(each.get("ref", "")) for each in listed))


def is_protected(sheet: Worksheet) -> bool:
    return is_set(child(sheet.frame, "sheetProtection"), "sheet")


def check_unlocked(workbook: Workbook, sheet: Worksheet, row: int, column: int, style: int) -> None:
    if is_protected(sheet) and workbook.styles.is_locked(style):
        cell = Area(row, column, row, column)
        raise refusal(
            f"The sheet {sheet.name} is protected, and {cell} is locked. Its owner can unprotect it in Excel."
        )


def writable(workbook: Workbook, sheet: Worksheet, block: Block, is_appended: bool) -> Block:
    """The block without what needs no writing: blanks under a merged cell, and a table's headers as they are."""
    block, whole = dict(block), bounds(block)
    for merged in merges(sheet):
        for place in _shared(merged, whole):
            if place != (merged.top, merged.left) and block.pop(place, ""):
                first = Area(merged.top, merged.left, merged.top, merged.left)
                raise refusal(f"{Area(*place, *place)} is hidden under the merged cell {merged}. Write to {first}.")
    for array in sheet.arrays():
        is_touched = any(place in block for place in _shared(array, whole))
        if is_touched and not all(place in block for place in places(array)):
            raise refusal(
                f"One array formula fills {array}. Change the cells that it reads, or replace all of {array}."
            )
    for pivot in sheet.part.related("pivotTable"):
        area = Area.parse(next((each.get("ref", "") for each in pivot.root.iterchildren("{*}location")), ""))
        if area and overlap(area._replace(bottom=area.bottom + 1) if is_appended else area, whole):
            raise refusal(f"{address(sheet.name, area)} is a pivot table. Change the cells that Excel fills it from.")
    for table in workbook.tables:
        totals = table.area._replace(top=table.area.bottom)
        if table.sheet == sheet.name and table.has_totals and not is_appended and overlap(totals, whole):
            raise refusal(
                f"{totals} is the totals row of the table {table.name}. To add rows above it, leave out cell."
            )
        if table.sheet == sheet.name and table.has_header:
            for column, header in table.headers.items():
                place = table.area.top, column
                if holds(whole, *place) and block.pop(place, header) != header:
                    cell = Area(*place, *place)
                    raise refusal(f"{cell} names a column of the table {table.name}. Only Excel can rename it safely.")
    return block


def _shared(one: Area, other: Area) -> Iterator[tuple[int, int]]:
    top, left = max(one.top, other.top), max(one.left, other.left)
    return places(Area(top, left, min(one.bottom, other.bottom), min(one.right, other.right)))
