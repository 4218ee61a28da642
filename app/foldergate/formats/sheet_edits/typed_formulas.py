"""A formula as a person types it, turned into the form that a file holds. Excel calls a file damaged over a bad one."""

import re

import formualizer

from foldergate.errors import Refusal
from foldergate.formats.sheet_edits import functions, markup
from foldergate.formats.sheet_edits.analysis import Analysis, Node
from foldergate.formats.sheet_edits.areas import holds
from foldergate.formats.sheet_edits.formulas import Place
from foldergate.formats.sheet_edits.markup import Tag
from foldergate.formats.sheet_edits.references import Range, split_sheet
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheets.cells import Area

MAX_LENGTH = 8192
_GIVING_DATES = ("DATE", "EDATE", "EOMONTH", "TODAY", "WORKDAY")
_OWN_ROW = re.compile(r"([^\[]*)\[@(.*)\]", re.DOTALL)
_TEXT = re.compile(r'"((?:[^"]|"")*)"')
_LONGEST_TEXT = 255


def stored(workbook: Workbook, place: Place, typed: str) -> Tag:
    sheet, row, column = place
    cell = Area(row, column, row, column)
    tables = [table.name for table in workbook.tables if table.sheet == sheet and holds(table.area, row, column)]
    try:
        text = spelled(typed[1:], tables[0] if tables else "")
    except formualizer.TokenizerError:
        raise _refusal(cell, "a bracket or a quotation mark in it is not closed") from None
    analysis = Analysis(workbook, *place, text)
    if len(text) > MAX_LENGTH or any(len(inner) > _LONGEST_TEXT for inner in _TEXT.findall(text)):
        raise _refusal(cell, f"Excel takes {MAX_LENGTH:,} characters in a formula, and {_LONGEST_TEXT} in a text")
    if re.search("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise _refusal(cell, "it holds a control character")
    for name in sorted(analysis.functions):
        if name in functions.REACHING_OUT:
            raise _refusal(cell, f"{name} would reach outside the workbook when somebody opens it")
        if name in functions.WITH_VARIABLES:
            raise _refusal(cell, f"{name} is not supported here. Write it without variables")
    if analysis.faults:
        raise _refusal(cell, analysis.faults[0])
    if analysis.spills:
        raise _refusal(cell, "it would fill several cells. Give each cell a formula of its own")
    # As an ordinary formula, SUM(A1:A9*B1:B9) would use only the cells in its own row.
    listed = {"t": "array", "ref": str(cell)} if analysis.needs_array else {}
    return Tag(listed, markup.escaped_formula(text))


def spelled(text: str, own_table: str) -> str:
    """With the prefixes and table names that a person leaves out. Raises TokenizerError."""
    return "".join(_spelled(token, own_table) for token in formualizer.tokenize(f"={text}").tokens())


def _spelled(token: formualizer.Token, own_table: str) -> str:
    text = token.value
    if token.token_type == formualizer.TokenType.Func and text.endswith("(") and not text.startswith("_"):
        return functions.stored_name(text[:-1].upper()) + "("
    if token.subtype != formualizer.TokenSubType.Range:
        return text
    rest = split_sheet(text)[1]
    if found := Range.parse(rest):
        return text.removesuffix(rest) + str(found)
    if short := _OWN_ROW.fullmatch(text):
        columns = short[2] if short[2].startswith("[") else f"[{short[2]}]"
        text = f"{short[1]}[[#This Row],{columns}]" if short[2] else f"{short[1]}[#This Row]"
    return own_table + text if text.startswith("[") and "!" not in text else text


def gives_date(workbook: Workbook, sheet: str, typed: str) -> bool:
    """Excel gives such a formula a date format when it is typed. Without one it shows a number such as 46421."""

    def is_date(node: Node) -> bool:
        if node["node_type"] == "Function":
            return node["name"].upper() in _GIVING_DATES
        if node["node_type"] == "BinaryOp" and node["operator"] in ("+", "-"):
            return is_date(node["left"]) and not is_date(node["right"])
        named, rest = split_sheet(node.get("reference", ""))
        if not (found := Range.parse(rest)) or (named or sheet) not in workbook.sheets:
            return False
        area = found.area()
        cell = workbook.sheets[named or sheet].row(area.top).get(area.left)
        return (
            cell is not None and "y" in workbook.styles.code(cell.style) and workbook.styles.shows_moments(cell.style)
        )

    return is_date(formualizer.parse(typed).to_dict())


def _refusal(cell: Area, cause: str) -> Refusal:
    return Refusal(f"The formula for {cell} cannot be entered: {cause}. Nothing was changed.", "bad formula")
