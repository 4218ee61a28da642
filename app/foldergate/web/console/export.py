"""Rows of the audit trail as a file: CSV for a spreadsheet, JSON lines for a program."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from foldergate.web.rendering import moment

Rows = Iterator[dict[str, Any]]

_COLUMNS = (
    *("id", "time", "user", "client", "address", "operation", "paths", "outcome", "reason", "count"),
    *("bytes_in", "bytes_out", "duration_ms", "version_before", "version_after", "request_id", "details"),
)
# Where a spreadsheet could start a formula. In many countries a semicolon divides cells, quoted or not.
_FORMULA = re.compile(r"""(?:^|(?<=[;\n]))(?=[\s"]*[=+@＝＋＠－-])""")
# What it would turn into a number or a date, such as the user 007, the path 1/2 or the version 12e345.
_NUMBER = re.compile(r"[\d.][\d.,:/ %eE-]*")


def _as_text(text: str) -> str:
    return f"'{text}" if text != "." and _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)


def _chunks(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    """Each chunk costs a hop to a thread."""
    dated = (row | {"time": f"{moment(row['time']):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"} for row in rows)
    return iter(lambda: list(itertools.islice(dated, 500)), [])


def _csv(rows: Rows) -> Iterator[str]:
    # Without the mark, Excel reads the file in the system's old code page.
    yield "\ufeff" + ",".join(_COLUMNS) + "\r\n"
    for chunk in _chunks(rows):
        buffer = io.StringIO()
        writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
        for row in chunk:
            row["paths"] = "\n".join(row["paths"])
            row["details"] = orjson.dumps(row["details"]).decode() if row["details"] else ""
            writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, _COLUMNS)])
        yield buffer.getvalue()


def _json_lines(rows: Rows) -> Iterator[bytes]:
    for chunk in _chunks(rows):
        yield b"".join(orjson.dumps(row) + b"\n" for row in chunk)


FORMATS: dict[str, tuple[str, Callable[[Rows], Iterator[str | bytes]]]] = {
    "csv": ("text/csv", _csv),
    "jsonl": ("application/jsonl", _json_lines),
}
