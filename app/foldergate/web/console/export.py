"""Rows of the audit trail as a file: XLSX or CSV for a spreadsheet, JSON lines for a program."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator

import orjson

from foldergate.access.kinds import LABELS
from foldergate.access.trail import Entry, Found
from foldergate.web.console import workbook
from foldergate.web.rendering import moment

Rows = Iterator[Found]

_COLUMNS = (
    *("id", "time", "user", "client", "address", "operation", "paths", "outcome", "reason", "count"),
    *("bytes_in", "bytes_out", "duration_ms", "version_before", "version_after", "request_id"),
    *("access", "moves", "details"),
)
_SHEET_COLUMNS = (*_COLUMNS[:6], "path", "access", "moved_to", *_COLUMNS[7:-3], "details")
# Where a spreadsheet could start a formula. In many countries a semicolon divides cells, quoted or not.
_FORMULA = re.compile(r"""(?:^|(?<=[;\n]))(?=[\s"]*[=+@＝＋＠－-])""")
# What it would turn into a number or a date, such as the user 007, the path 1/2 or the version 12e345.
_NUMBER = re.compile(r"[\d.][\d.,:/ %eE-]*")


def _as_text(text: str) -> str:
    return f"'{text}" if text != "." and _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)


def _dated(entry: Entry) -> Entry:
    return entry | {"time": f"{moment(entry['time']):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"}


def _details(entry: Entry) -> str:
    return orjson.dumps(entry["details"]).decode() if entry["details"] else ""


def _chunks(rows: Rows) -> Iterator[list[Entry]]:
    """Each chunk costs a hop to a thread."""
    dated = (_dated(entry) for entry, _ in rows)
    return iter(lambda: list(itertools.islice(dated, 500)), [])


def _xlsx(rows: Rows) -> Iterator[bytes]:
    """A line for each path that was asked about, so that a spreadsheet can sort and filter by it."""

    def lines() -> Iterator[workbook.Cells]:
        for entry, places in rows:
            line = _dated(entry) | {"details": _details(entry)}
            moved_to = dict(entry["moves"])
            for path, kind in [(entry["paths"][place], entry["access"][place]) for place in places] or [("", "")]:
                line |= {"path": path, "access": LABELS.get(kind, kind), "moved_to": moved_to.get(path, "")}
                yield [line[name] for name in _SHEET_COLUMNS]

    return workbook.workbook(_SHEET_COLUMNS, lines())


def _csv(rows: Rows) -> Iterator[str]:
    # Without the mark, Excel reads the file in the system's old code page.
    yield "\ufeff" + ",".join(_COLUMNS) + "\r\n"
    for chunk in _chunks(rows):
        buffer = io.StringIO()
        writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
        for row in chunk:
            row["paths"] = "\n".join(row["paths"])
            row["access"] = "\n".join(row["access"])
            row["moves"] = "\n".join(map(" -> ".join, row["moves"]))
            row["details"] = _details(row)
            writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, _COLUMNS)])
        yield buffer.getvalue()


def _json_lines(rows: Rows) -> Iterator[bytes]:
    for chunk in _chunks(rows):
        yield b"".join(orjson.dumps(row) + b"\n" for row in chunk)


FORMATS: dict[str, tuple[str, Callable[[Rows], Iterator[str | bytes]]]] = {
    "xlsx": (workbook.MEDIA_TYPE, _xlsx),
    "csv": ("text/csv", _csv),
    "jsonl": ("application/jsonl", _json_lines),
}
