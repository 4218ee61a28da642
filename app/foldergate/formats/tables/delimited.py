"""CSV and its relatives, with any separator and in any encoding."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from foldergate.formats import mixed
from foldergate.formats.tables.grid import Grid, Line
from foldergate.processes.protocol import Unreadable

_SEPARATORS = "\t;|,"  # of two that fit equally the earlier wins, since a comma may be part of a number
_START_BYTES = 2**18
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from dropping leading zeros
_DECIMAL_COMMA = re.compile(r"[-(]?[\d.]+,\d+\)?")

csv.field_size_limit(2**24)


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return mixed.decode(error.object[error.start : error.end], is_whole=True)[0], error.end


codecs.register_error("as read_file does", _stray_bytes)


def decoded(file: IO[bytes]) -> tuple[io.TextIOWrapper, list[str]]:
    """The file as text, and a note if its encoding is a guess."""
    telling = file.read(_START_BYTES)  # the first piece that is not ASCII is the one that shows the encoding
    mark = codecs.BOM_UTF8 if telling.startswith(codecs.BOM_UTF8) else b""
    while telling.isascii() and b"\0" not in telling and (piece := file.read(_START_BYTES)):
        telling = piece
    codec, notes, is_whole = "utf-8", [], len(telling) < _START_BYTES
    if b"\0" in telling or mixed.census(telling, is_whole).strays:
        from foldergate.formats import encodings  # slow to import

        # The guess goes by the letters, and in a table they are few among the figures.
        encoding = encodings.detect(telling if b"\0" in telling else re.sub(rb"[\d.,;-]{4,}", b" ", telling), is_whole)
        if encoding.codec is None:
            raise Unreadable("it is neither text nor a workbook nor Parquet")
        codec, mark = encoding.codec.replace("ascii", "utf-8"), encoding.mark
        notes = [f"The encoding was guessed to be {encoding.name}"] if encoding.is_guessed else []
    file.seek(len(mark))
    return io.TextIOWrapper(file, codec, "as read_file does" if codec == "utf-8" else "replace", newline=""), notes


def grid(text: IO[str], suffix: str) -> Grid:
    beginning = text.tell()
    start = text.read(_START_BYTES)
    text.seek(beginning)
    if re.match(r"\s*<(!doctype|html|table|\?xml)", start, re.IGNORECASE):
        raise Unreadable("it is a web page or XML under another name. Open it in a spreadsheet, and save it as XLSX")
    skipped = 0
    if declared := _SEPARATOR_LINE.match(start):
        separator, skipped = declared[1], 1
        text.readline()
    else:
        separator = _separator(start, suffix)
    # In tab-separated text a quotation mark is often just a character, as in "Heroes" (live).
    has_quoting = separator != "\t" or _has_valid_quoting(start)
    found = Grid(iter(()), separator=separator)
    found.lines = _lines(text, separator, has_quoting, skipped, _escape(start, separator))
    return found


def _records(text: IO[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(text, delimiter=separator, skipinitialspace=True)


def _separator(start: str, suffix: str) -> str:
    """The one that splits most lines into the same number of cells. A table of one column gets one that is not in it.

    csv.Sniffer and DuckDB's sniffer are both misled by a title, and by decimal commas.
    """

    def fit(separator: str) -> float:
        records = [cells for cells in islice(_records(io.StringIO(start, newline=""), separator), 200) if any(cells)]
        records = [cells for cells in records if not cells[0].startswith("#")] or records
        widths = Counter(len(cells) for cells in records if len(cells) > 1)
        if not widths:
            return 0
        if separator == "," and len(records[0]) == 1:
            split = (",".join(cells) for cells in records if len(cells) > 1)
            if all(map(_DECIMAL_COMMA.fullmatch, split)):
                return 0
        share = (max(widths.values()) + widths.total()) / 2 / len(records)
        stray_quotes = sum(text.count('"') for cells in records for text in cells if separator != "\t")
        # In a single column of text, a few lines hold a separator by chance, but the header does not.
        if share < 0.3 and len(records[0]) == 1 and max(widths) < 3:
            return 0
        return share * (0.9 if stray_quotes >= len(records) else 1) * (1 if len(records[0]) > 1 else 0.95)

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    if fits["\t"] and suffix in (".tsv", ".tab"):
        return "\t"
    best = max(fits, key=lambda separator: fits[separator])
    # Unquoted decimal commas split every line too, while a title lowers the true separator's share.
    if best == "," and fits[";"] > 0.7 * fits[","] and not re.search(r",[^\d]", start[:10_000].partition("\n")[0]):
        return ";"
    return best


def _has_valid_quoting(start: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(start, newline=""), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error) and len(start) == _START_BYTES
    return True


def _escape(start: str, separator: str) -> str | None:
    """Databases write a quotation mark inside a cell as \\" where spreadsheets double it."""

    def is_valid(escape: str | None) -> bool:
        with suppress(csv.Error):
            records = csv.reader(io.StringIO(start, newline=""), delimiter=separator, escapechar=escape, strict=True)
            return sum(1 for _ in islice(records, 500)) > 0
        return False

    return "\\" if '\\"' in start and not is_valid(None) and is_valid("\\") else None


def _lines(text: IO[str], separator: str, has_quoting: bool, skipped: int, escape: str | None) -> Iterator[Line]:
    quote = '"' if has_quoting else None
    records = csv.reader(text, delimiter=separator, skipinitialspace=True, quotechar=quote, escapechar=escape)
    number = skipped + 1
    try:
        for record in records:
            following = skipped + records.line_num + 1
            if following > number + 1:
                _check_quotes(record, separator, number)
            cells = [each.strip() for each in record]
            joined = "".join(cells)
            if '="' in joined or "\0" in joined or "\x1a" in joined:
                cells = [_cleaned(each) for each in cells]
            if any(cells):
                yield number, cells
            number = following
    except csv.Error:
        raise _open_quote(number) from None


def _cleaned(text: str) -> str:
    match = _KEPT_AS_TEXT.fullmatch(text)
    return (match[1] if match else text).replace("\0", "").replace("\x1a", "")


def _check_quotes(record: list[str], separator: str, number: int) -> None:
    """A quotation mark that is never closed makes one cell of the rows that follow it, up to the next such mark."""
    for index, text in enumerate(record):
        first, *later = text.splitlines() or [""]
        separators = first.count(separator) + index
        is_last = index == len(record) - 1
        rows = [line for line in (later if is_last and text.endswith(("\n", "\r")) else later[:-1]) if line][:20]
        # In prose, such as an address of several lines, a space follows each comma.
        has_cells = all(line.count(separator) > line.count(f"{separator} ") for line in rows)
        if rows and has_cells and all(line.count(separator) == separators for line in rows):
            raise _open_quote(number)


def _open_quote(number: int) -> Unreadable:
    return Unreadable(f"a quotation mark on line {number} is not closed, so the rows after it cannot be told apart")


def plain_lines(file: IO[bytes], separator: str, first: int) -> tuple[int, int] | None:
    """Where line `first` starts, and the number of lines from there. None if a cell needs more than unquoting."""
    offset = sum(len(line) for line in islice(file, first - 1))
    lines, end = 0, b""
    while piece := file.read(_START_BYTES):
        piece += file.readline(_START_BYTES)
        if b"\0" in piece or (b'"' in piece and (b'="' in piece or f'{separator} "'.encode() in piece)):
            return None
        lines += piece.count(b"\n")
        end = piece
    return offset, lines - end[len(end.rstrip()) :].count(b"\n") + 1
