"""What a formula reads, and the same formula in a form that the calculating library gets right, if there is one.

Names and table columns are replaced by the cells that they stand for. In doubt, a formula reads more and is
not calculated.
"""

from typing import Any, NamedTuple

import formualizer

from foldergate.formats.sheet_edits import functions
from foldergate.formats.sheet_edits.areas import WHOLE_SHEET, holds
from foldergate.formats.sheet_edits.references import Line, Range, split_sheet
from foldergate.formats.sheet_edits.workbook import Workbook

Node = dict[str, Any]
# Unlike the library, Excel compares numbers and turns them into text by their first 15 digits: 0.1 + 0.2 = 0.3.
FIFTEEN_DIGITS = "FIFTEENDIGITS"
ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!")
_COMPARING = ("=", "<>", "<", ">", "<=", ">=", "&")
_ARITHMETIC = ("+", "-", "*", "/", "^")
_WORKING_ON_LISTS = ("ABS", "ISNUMBER", "LEN", "YEAR", "MONTH")
_SEARCH_MODES = {"VLOOKUP": 3, "HLOOKUP": 3, "MATCH": 2}  # the argument that says whether a match must be exact
_MAX_STEPS = 20_000  # names that use each other twice over would otherwise take for ever


class Read(NamedTuple):
    sheet: str
    range: Range
    is_by_address: bool = True  # and not through a table's name


class Context(NamedTuple):
    """Where a part of a formula stands."""

    takes_range: bool = False  # it is a whole argument, of the kind that may be a range
    is_reduced: bool = False  # some function around it makes one value of many
    is_listwise: bool = False  # operators work on whole ranges here, even in an ordinary formula
    is_in_name: bool = False
    is_lifted: bool = True  # the library repeats what surrounds it for each value of a range


class Analysis:
    def __init__(self, workbook: Workbook, sheet: str, row: int, column: int, text: str) -> None:
        self._workbook, self._sheet, self._row, self._column = workbook, sheet, row, column
        self._steps = 0
        self.reads: list[Read] = []
        # Programs differ in what a lookup finds in unsorted cells, and in what it finds for an empty one.
        self.must_ascend: list[Read] = []
        self.must_be_filled: list[Read] = []
        self.functions: set[str] = set()
        self.faults: list[str] = []  # why Excel would not accept it from a person
        self.is_reliable = True
        self.needs_array = False  # it means something else in an ordinary formula than in an array formula
        self.spills = False
        self.reads_ranges = False
        try:
            self.pieces = self._whole(formualizer.parse(f"={text}").to_dict())
        except (formualizer.ParserError, formualizer.TokenizerError, RecursionError):
            self.pieces = self._anything("it is not a valid formula. Use English names, with commas between arguments")

    def _whole(self, node: Node) -> list[str | Read]:
        pieces = self._visit(node, Context())
        if node["node_type"] == "BinaryOp" and node["operator"] in ("+", "-"):
            # Excel gives 0 where the last operation leaves only a rounding error.
            left = self._visit(node["left"], Context())
            self.reads = list(dict.fromkeys(self.reads))
            return ["IF(ABS(", *pieces, ")<1E-15*ABS(", *left, "),0,", *pieces, ")"]
        return pieces

    def _anything(self, fault: str = "") -> list[str | Read]:
        self.reads += [Read(name, Range.fixed(WHOLE_SHEET)) for name in self._workbook.sheets]
        return self._unreliable(fault)

    def _unreliable(self, fault: str = "") -> list[str | Read]:
        self.is_reliable = False
        if fault:
            self.faults.append(fault)
        return []

    def _widen_reads(self, start: int) -> None:
        """The references from this one on only say on which sheets the cells are."""
        self.reads[start:] = [Read(read.sheet, Range.fixed(WHOLE_SHEET)) for read in self.reads[start:]]
        self._unreliable()

    def _visit(self, node: Node, context: Context) -> list[str | Read]:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise RecursionError
        match node["node_type"]:
            case "Reference":
                return self._reference(node["reference"], context)
            case "Function":
                return self._function(functions.plain_name(node["name"]), node["args"], context)
            case "BinaryOp" | "UnaryOp":
                return self._operation(node, context)
            case "Literal":
                return self._literal(node["value"])
            case "Array":
                self._note_several(context)
                is_constant = all(item["node_type"] in ("Literal", "UnaryOp") for row in node["rows"] for item in row)
                return self._unreliable("" if is_constant else "a list in braces can hold only constants")
            case "Omitted":
                return self._unreliable()
        return self._anything()

    def _literal(self, value: object) -> list[str | Read]:
        if isinstance(value, str) and value not in ERRORS:
            return ['"' + value.replace('"', '""') + '"']
        return [str(value).upper()] if isinstance(value, int | float) else self._unreliable()

    def _operation(self, node: Node, context: Context) -> list[str | Read]:
        operator, start = node["operator"], len(self.reads)
        is_on_values = operator in (*_COMPARING, *_ARITHMETIC, "%")
        inner = context._replace(takes_range=not is_on_values)
        operands = [self._visit(node[side], inner) for side in ("left", "right", "operand") if side in node]
        if operator in (":", "#"):
            self._widen_reads(start)
        if not is_on_values:
            return self._unreliable(f"files cannot hold {operator} as it is typed" if operator in "@#" else "")
        if len(operands) == 1:
            return ["(", *operands[0], "%)"] if operator == "%" else [f"({operator}", *operands[0], ")"]
        left, right = map(_to_fifteen_digits, operands) if operator in _COMPARING else operands
        return ["(", *left, operator, *right, ")"]

    def _function(self, name: str, arguments: list[Node], context: Context) -> list[str | Read]:
        self.functions.add(name)
        signature, start = functions.CALCULATED.get(name), len(self.reads)
        if name in functions.SPILLING:
            self._note_several(context._replace(takes_range=False))
        if ("", name.lower()) in self._workbook.names or (self._sheet, name.lower()) in self._workbook.names:
            self._reference(name, context)  # a function that the workbook defines
        if signature and not signature.accepts(len(arguments)):
            self.faults.append(f"{name} cannot take {len(arguments)} arguments")
            signature = None
        visited = []
        for position, argument in enumerate(arguments):
            kind = signature.kind(position) if signature else "r"
            is_listwise = name == "SUMPRODUCT" or (context.is_listwise and name in _WORKING_ON_LISTS)
            is_lifted = kind == "r" or (context.is_lifted and name in (*_WORKING_ON_LISTS, "IF"))
            inner = Context(kind == "r", kind == "r" or context.is_reduced, is_listwise, context.is_in_name, is_lifted)
            pieces = self._visit(argument, inner)
            pieces = _to_fifteen_digits(pieces) if kind in "nt" else pieces
            visited.append(["(", *pieces, '&"")'] if kind == "t" else pieces)
        if name in ("INDIRECT", "EVALUATE"):
            return self._anything()
        if name in ("OFFSET", "ANCHORARRAY") or _reads_past_its_range(name, visited):
            self._widen_reads(start)
        if not signature:
            return self._unreliable()
        if name in _SEARCH_MODES:
            self._mend_lookup(name, visited)
        elif name == "XLOOKUP":
            self.must_be_filled += [piece for piece in visited[0] if isinstance(piece, Read)]
            self.is_reliable &= visited[4:] in ([], [["0.0"]])
        return [f"{name}(", *[piece for pieces in visited for piece in (",", *pieces)][1:], ")"]

    def _mend_lookup(self, name: str, arguments: list[list[str | Read]]) -> None:
        position = _SEARCH_MODES[name]
        mode, searched = arguments[position] if position < len(arguments) else ["TRUE"], arguments[1]
        if mode in (["0.0"], ["FALSE"], ["FALSE(", ")"]):
            # The library takes MATCH's FALSE for TRUE, and lets an empty cell match 0.
            arguments[position] = ["0"]
            if len(key := arguments[0]) == 1 and isinstance(key[0], Read):
                arguments[0] = ["IF(ISBLANK(", *key, "),NA(),", *key, ")"]
        elif mode in (["1.0"], ["TRUE"], ["TRUE(", ")"]) and len(searched) == 1 and isinstance(searched[0], Read):
            found = searched[0].range
            if name == "VLOOKUP":
                found = found._replace(columns=found.columns[:1] * 2)
            elif name == "HLOOKUP":
                found = found._replace(rows=found.rows[:1] * 2)
            self.must_be_filled += [piece for piece in arguments[0] if isinstance(piece, Read)]
            self.must_ascend.append(searched[0]._replace(range=found))
        else:
            self._unreliable()

    def _note_several(self, context: Context) -> None:
        if not context.takes_range and not context.is_lifted:
            self._unreliable()
        if not context.takes_range and not context.is_listwise:
            self.needs_array = True
            self.spills = self.spills or not context.is_reduced

    def _reference(self, text: str, context: Context) -> list[str | Read]:
        named, rest = split_sheet(text)
        if "[" in named:
            return self._unreliable("it refers to another workbook")
        listed = self._workbook.sheet_names
        known = {name.lower(): index for index, name in enumerate(listed)}
        ends = [known.get(name.lower(), -1) for name in (named or self._sheet).split(":")]
        if -1 in ends:
            return self._anything(f"there is no sheet named {named!r}")
        sheets = listed[min(ends) : max(ends) + 1]
        if not (found := Range.parse(rest)):
            return self._named(sheets[0], rest, context)
        if context.is_in_name and not all(line.is_fixed for line in (*found.rows, *found.columns)):
            found = Range.fixed(WHOLE_SHEET)  # it is counted from the cell that uses the name
            self._unreliable()
        if len(sheets) > 1:
            self._unreliable()
        return [self._read(Read(sheet, found), context) for sheet in sheets]

    def _read(self, read: Read, context: Context) -> Read:
        if not read.range.is_one_cell:
            self.reads_ranges = True
            self._note_several(context)
        if read.sheet in self._workbook.sheets:
            self.reads.append(read)
        else:
            self._unreliable()
        return read

    def _named(self, sheet: str, text: str, context: Context) -> list[str | Read]:
        for scope in (sheet, ""):
            if (defined := self._workbook.names.get((scope, text.lower()))) is not None:
                tree = formualizer.parse(f"={defined.text}").to_dict()
                return self._visit(tree, context._replace(is_in_name=True))
        name, bracket, specifier = text.partition("[")
        for table in self._workbook.tables:
            is_around = table.sheet == self._sheet and holds(table.area, self._row, self._column)
            if table.name.lower() == name.lower() if name else is_around:
                if not (resolved := table.resolve(bracket + specifier)):
                    self.reads.append(Read(table.sheet, Range.fixed(table.area), is_by_address=False))
                    return self._unreliable(f"the table {table.name} has no {bracket}{specifier}")
                area, is_own_row = resolved
                found = Range.fixed(area)
                if is_own_row:
                    found = found._replace(rows=(Line(self._row, False),) * 2)
                    self.is_reliable &= area.top <= self._row <= area.bottom
                return [self._read(Read(table.sheet, found, is_by_address=False), context)]
        fault = f"the workbook has nothing named {text}"
        return self._anything(fault) if ":" in text else self._unreliable(fault)


def _to_fifteen_digits(pieces: list[str | Read]) -> list[str | Read]:
    is_literal = len(pieces) == 1 and isinstance(pieces[0], str)
    return pieces if is_literal else [f"{FIFTEEN_DIGITS}(", *pieces, ")"]


def _reads_past_its_range(name: str, arguments: list[list[str | Read]]) -> bool:
    """SUMIF(A1:A9, "x", B1) adds up B1:B9."""
    if name not in ("SUMIF", "AVERAGEIF", "LOOKUP") or len(arguments) != 3:
        return False
    ranges = (arguments[1 if name == "LOOKUP" else 0], arguments[2])
    areas = [pieces[0].range.area() for pieces in ranges if len(pieces) == 1 and isinstance(pieces[0], Read)]
    return len(areas) < 2 or len({(area.bottom - area.top, area.right - area.left) for area in areas}) > 1
