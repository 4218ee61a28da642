"""What the two binary formats, XLS and XLSB, have in common."""

from foldergate.formats.marks import LOWERED, RAISED
from foldergate.formats.sheets.cells import NoValue

SCRIPTS = {1: RAISED, 2: LOWERED}
ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}


def error(code: int) -> NoValue:
    return NoValue(ERRORS.get(code, "#ERROR"))
