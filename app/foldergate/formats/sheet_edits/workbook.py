"""A workbook that is being edited: its sheets, names, tables and values, and the file that results."""

import io
import zipfile
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from foldergate.errors import Refusal
from foldergate.formats.names import COMPOUND_FILE, ZIP
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, Package, Part, attribute, child, is_set, local_name, member_key
from foldergate.formats.repacking import repack
from foldergate.formats.sheet_edits import entries, markup
from foldergate.formats.sheet_edits.styles import Styles
from foldergate.formats.sheet_edits.tables import Table
from foldergate.formats.sheet_edits.worksheet import Stored, Worksheet, serialised
from foldergate.formats.sheets import grid
from foldergate.formats.sheets.cells import Cell, NoValue, RichText, Style
from foldergate.formats.sheets.xlsx import text_of_item, unescaped_text
from foldergate.processes.protocol import Unreadable

MAX_SHEET_BYTES = 150 * 2**20  # of all sheets together, unpacked
Scalar = float | bool | str | NoValue | None

# What follows calcPr in a workbook, by the schema.
_AFTER_CALCULATION = (
    *("oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes", "webPublishing"),
    *("fileRecoveryPr", "webPublishObjects", "extLst"),
)


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.main = _main_part(data)
        root = self.main.root
        self.from_1904 = is_set(child(root, "workbookPr"), "date1904")
        self.calculation = child(root, "calcPr")
        listed = list(root.iterfind("{*}sheets/{*}sheet"))
        self.sheet_names = [entry.get("name", "") for entry in listed]
        self.hidden = {entry.get("name", "") for entry in listed if entry.get("state", "visible") != "visible"}
        links = {entry.get("name", ""): attribute(entry, "id") for entry in listed}
        parts = {name: self.main.linked(link) for name, link in links.items()}
        self.parts = {name: part for name, part in parts.items() if part}
        with_cells = [name for name in self.parts if self.main.links[links[name]].kind == "worksheet"]
        names = {member_key(self.parts[name].name) for name in with_cells}
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        size = sum(member.file_size for member in members if member_key(member.filename) in names)
        if size > MAX_SHEET_BYTES:
            limit = MAX_SHEET_BYTES // 2**20
            raise Unreadable(f"its sheets unpack to {size // 2**20:,} MiB, and cells can be edited up to {limit} MiB")
        self.sheets = {name: Worksheet(name, self.parts[name]) for name in with_cells}
        self.tables = [Table(name, part) for name in with_cells for part in self.parts[name].related("table")]
        self.styles = Styles(next(iter(self.main.related("styles")), None))
        self._changed: dict[str, bytes | None] = {}

    def sheet(self, name: str) -> Worksheet:
        """Without a name, the first that is not hidden."""
        for each in sorted(self.sheets.values(), key=lambda sheet: sheet.name != name):
            if each.name.strip().lower() == name.strip().lower() if name else each.name not in self.hidden:
                return each
        known = ", ".join(map(repr, self.sheets))
        raise Refusal(f"The workbook has no sheet of cells named {name!r}. Its sheets: {known}.", "no such sheet")

    @cached_property
    def names(self) -> dict[tuple[str, str], Element]:
        """Defined names, by the sheet that each is local to, if any, and its name in lower case."""
        scopes = {str(index): name for index, name in enumerate(self.sheet_names)}
        defined = self.main.root.iterfind("{*}definedNames/{*}definedName")
        return {(scopes.get(each.get("localSheetId", ""), ""), each.get("name", "").lower()): each for each in defined}

    @cached_property
    def _strings(self) -> list[str]:
        return [_plain(item) for part in self.main.related("sharedStrings") for item in part.stream("si")]

    def value(self, cell: Stored) -> Scalar:
        kind, xml = cell.attributes.get("t", "n"), cell.value
        if xml is None or (not xml and kind not in ("str", "inlineStr")):
            return None
        if kind == "inlineStr":
            return unescaped_text(markup.inline_text(xml))
        if kind == "s":
            return self._strings[int(xml)]
        if kind == "b":
            return xml in ("1", "true")
        if kind == "e":
            return NoValue(xml)
        with suppress(ValueError):
            if kind == "n":
                return float(xml)
            if kind == "d":
                moment = datetime.fromisoformat(xml if "-" in xml else f"1899-12-30T{xml}").replace(tzinfo=None)
                return entries.day_number(moment, self.from_1904 and "-" in xml)
        return unescaped_text(markup.unescaped(xml))

    def shown(self, cell: Stored) -> str:
        """As read_file shows it."""
        value, style = self.value(cell), Style(number_format(self.styles.code(cell.style), self.from_1904))
        if isinstance(value, float):
            return grid.shown(Cell(0, style.number_format.typed(value), style))
        return "" if value is None else grid.shown(Cell(0, value, style))

    def ask_for_recalculation(self) -> None:
        """Excel recalculates, on opening it, a workbook that an older version has calculated.

        fullCalcOnLoad would do too, but readers take it as a sign that the stored values are placeholders.
        """
        root = self.main.root
        if (settings := child(root, "calcPr")) is None:
            settings = root.makeelement(str(root.tag).removesuffix("workbook") + "calcPr")
            later = (index for index, each in enumerate(root) if local_name(each) in _AFTER_CALCULATION)
            root.insert(next(later, len(root)), settings)
        if settings.get("calcId") != "0":
            settings.set("calcId", "0")
            self.note_change()

    def note_change(self) -> None:
        """Call it after changing the workbook's own part."""
        self._changed[self.main.name] = serialised(self.main.root)

    def drop_calculation_order(self) -> None:
        """Excel takes a file for damaged if this list has a cell with no formula, and makes a new one if it is gone."""
        folder, _, base = self.main.name.rpartition("/")
        for chain in self.main.related("calcChain"):
            self._changed[chain.name] = None
            for name in ("[Content_Types].xml", f"{folder}/_rels/{base}.rels".lstrip("/")):
                root = Part(self.main.package, name).root
                for entry in list(root):
                    if entry.get("Type", "").endswith("/calcChain") or "calcChain" in entry.get("ContentType", ""):
                        root.remove(entry)
                self._changed[name] = serialised(root)

    def saved(self) -> bytes:
        changed = self._changed | {each.part.name: each.written() for each in self.sheets.values() if each.is_changed}
        changed |= {table.part.name: serialised(table.part.root) for table in self.tables if table.is_changed}
        if self.styles.part and self.styles.is_changed:
            changed[self.styles.part.name] = serialised(self.styles.part.root)
        return repack(self._data, changed)


def _main_part(data: bytes) -> Part:
    if data.startswith(COMPOUND_FILE):
        raise Unreadable("it is encrypted, or in the old XLS format. Save it as XLSX without a password")
    if not data.startswith(ZIP):
        raise Unreadable("it is not an XLSX or XLSM workbook. For CSV and other text, use edit_file")
    main = Part(Package(data), "").related("officeDocument")
    if not main or main[0].name.endswith(".bin") or local_name(main[0].root) != "workbook":
        raise Unreadable("it is not an XLSX or XLSM workbook. Open it in a spreadsheet, and save it as XLSX")
    sharing = child(main[0].root, "fileSharing")
    if sharing is not None and (sharing.get("reservationPassword") or sharing.get("hashValue")):
        raise Unreadable("it has a password that is needed to modify it")
    return main[0]


def _plain(item: Element) -> str:
    text = text_of_item(item)
    return "".join(run for run, _ in text.runs) if isinstance(text, RichText) else text
