"""What is known about Excel's functions: which are calculated here, and how files spell the newer ones."""

from typing import NamedTuple


class Signature(NamedTuple):
    """Each argument takes a value (v), a number of which it sees 15 digits (n), a text (t) or a range (r)."""

    fewest: int
    first: str
    repeated: str = ""

    def kind(self, position: int) -> str:
        if position < len(self.first):
            return self.first[position]
        return self.repeated[(position - len(self.first)) % len(self.repeated)]

    def accepts(self, count: int) -> bool:
        if count > len(self.first) and (not self.repeated or (count - len(self.first)) % len(self.repeated)):
            return False
        return count >= self.fewest


# A function is listed only if the library's results for it have been compared with LibreOffice's, or for XLOOKUP with
# Excel's rules. Left out on purpose are those that depend on the clock or the language (TODAY, TEXT, VALUE), and those
# that can fill several cells.
_CALCULATED = {
    Signature(0, ""): "TRUE FALSE NA PI",
    Signature(0, "v"): "ROW COLUMN",
    Signature(1, "v"): "ABS SIGN SQRT EXP LN LOG10 NOT ISBLANK ISNUMBER ISTEXT ISERROR ISNA YEAR MONTH DAY",
    Signature(1, "n"): "INT",
    Signature(1, "t"): "LEN UPPER LOWER TRIM",
    Signature(1, "nv"): "TRUNC WEEKDAY",
    Signature(1, "tv"): "LEFT RIGHT",
    Signature(1, "r"): "ROWS COLUMNS COUNTBLANK",
    Signature(1, "", "n"): "CONCATENATE",
    Signature(1, "", "r"): "SUM AVERAGE MIN MAX COUNT COUNTA PRODUCT MEDIAN STDEV STDEV.S STDEV.P SUMPRODUCT AND OR",
    Signature(2, "vv"): "IFERROR IFNA POWER MOD EDATE EOMONTH DAYS",
    Signature(2, "nv"): "ROUND ROUNDUP ROUNDDOWN",
    Signature(2, "ttv"): "FIND SEARCH",
    Signature(2, "vvv"): "IF",
    Signature(2, "v", "v"): "CHOOSE",
    Signature(2, "", "vv"): "IFS",
    Signature(2, "v", "r"): "SUBTOTAL NPV",
    Signature(2, "rv"): "COUNTIF LARGE SMALL",
    Signature(2, "rvr"): "SUMIF AVERAGEIF",
    Signature(2, "rvv"): "INDEX",
    Signature(2, "vrv"): "MATCH RANK",
    Signature(2, "", "rv"): "COUNTIFS",
    Signature(3, "r", "rv"): "SUMIFS AVERAGEIFS MAXIFS MINIFS",
    Signature(3, "nnn"): "DATE",
    Signature(3, "tvv"): "MID",
    Signature(3, "tttv"): "SUBSTITUTE",
    Signature(3, "vrvv"): "VLOOKUP HLOOKUP",
    Signature(3, "vrrvvv"): "XLOOKUP",
    Signature(3, "vvvvv"): "PMT PV FV",
}
CALCULATED = {name: signature for signature, names in _CALCULATED.items() for name in names.split()}
# The library and Excel differ in whether these pass on an error in the cells that they read.
UNSURE_OF_ERRORS = {"SUMIF", "SUMIFS", "AVERAGEIF", "AVERAGEIFS", "MAXIFS", "MINIFS", "SUBTOTAL", "RANK"}

# Functions that came after Excel 2007. A file has them with the prefix _xlfn, without which they give #NAME?.
_NEWER = """
    ACOT ACOTH ARABIC ARRAYTOTEXT BASE BINOM.DIST.RANGE BITAND BITLSHIFT BITOR BITRSHIFT BITXOR COMBINA CONCAT COT COTH
    CSC CSCH DAYS DECIMAL FORMULATEXT GAMMA GAUSS IFNA IFS IMCOSH IMCOT IMCSC IMCSCH IMSEC IMSECH IMSINH IMTAN ISFORMULA
    ISOWEEKNUM MAXIFS MINIFS NUMBERVALUE PDURATION PERMUTATIONA PHI REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SEC SECH
    SHEET SHEETS SWITCH TEXTAFTER TEXTBEFORE TEXTJOIN UNICHAR UNICODE VALUETOTEXT XLOOKUP XMATCH XOR AGGREGATE ENCODEURL
"""
_OLD_WITH_A_DOT = ("ERROR.TYPE", "ISO.CEILING", "NETWORKDAYS.INTL", "WORKDAY.INTL")
_SPILLING = """
    BYCOL BYROW CHOOSECOLS CHOOSEROWS DROP EXPAND FILTER GROUPBY HSTACK MAKEARRAY MAP MUNIT PIVOTBY RANDARRAY SCAN
    SEQUENCE SORT SORTBY TAKE TEXTSPLIT TOCOL TOROW UNIQUE VSTACK WRAPCOLS WRAPROWS
"""
NEWER = {*_NEWER.split(), *_SPILLING.split()}
SPILLING = {*_SPILLING.split(), "TRANSPOSE", "FREQUENCY", "MMULT", "MINVERSE", "LINEST", "LOGEST"}
WITH_VARIABLES = ("LET", "LAMBDA")
# These reach the network or run a program when somebody opens the workbook.
REACHING_OUT = ("WEBSERVICE", "IMAGE", "RTD", "CALL", "REGISTER", "REGISTER.ID", "EXEC", "DDE", "PY", "STOCKHISTORY")


def plain_name(stored: str) -> str:
    return stored.upper().removeprefix("_XLFN.").removeprefix("_XLWS.")


def stored_name(name: str) -> str:
    if name in ("FILTER", "SORT"):
        return f"_xlfn._xlws.{name}"
    is_newer = name in NEWER or ("." in name and name not in _OLD_WITH_A_DOT)
    return f"_xlfn.{name}" if is_newer else name
