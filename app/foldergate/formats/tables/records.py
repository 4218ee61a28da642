"""JSON Lines, and a JSON array of objects. Nested objects become columns such as `address.city`."""

import json
from collections.abc import Iterator
from typing import IO, Any

from foldergate.formats.tables.grid import MAX_COLUMNS, Grid, Line
from foldergate.formats.tables.values import as_text
from foldergate.formats.tables.words import RowNumbers
from foldergate.processes.protocol import Unreadable

_NO_RECORDS = "it holds no JSON objects, one on each line or all in one array"


class _Number(str):
    """As it was written, since a float would lose digits."""


_DECODER = json.JSONDecoder(parse_float=_Number, parse_constant=_Number)


def grid(text: IO[str]) -> Grid:
    found = Grid(iter(()), names=[])
    found.lines = _lines(text, found)
    return found


def _lines(text: IO[str], found: Grid) -> Iterator[Line]:
    assert found.names is not None
    indexes: dict[str, int] = {}
    broken = RowNumbers()
    for number, record in _records(text):
        if not isinstance(record, dict):
            broken.add(number)
            continue
        cells = [""] * len(indexes)
        for name, value in _fields(record, ""):
            if name not in indexes:
                if len(indexes) == MAX_COLUMNS:
                    raise Unreadable(f"its objects have more than {MAX_COLUMNS:,} different keys")
                indexes[name] = len(indexes)
                found.names.append(name)
                cells.append("")
            cells[indexes[name]] = value
        yield number, cells
    if not indexes:
        raise Unreadable(_NO_RECORDS)
    if broken:
        found.notes.append(f"Left out, as not a JSON object: {broken}")


def _records(text: IO[str]) -> Iterator[tuple[int, Any]]:
    beginning = text.tell()
    first = text.read(4096).lstrip()
    text.seek(beginning)
    if first.startswith("["):
        try:
            yield from enumerate(_DECODER.decode(text.read()), 1)
        except ValueError:
            raise Unreadable(_NO_RECORDS) from None
        return
    if first.partition("\n")[0].strip() == "{":
        raise Unreadable(_NO_RECORDS)
    for number, line in enumerate(text, 1):
        if line := line.strip():
            try:
                yield number, _DECODER.decode(line.removesuffix(","))
            except ValueError:
                yield number, None


def _fields(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, _as_json(value)
        elif isinstance(value, _Number | int):
            yield prefix + key, str(value).lower()
        else:
            yield prefix + key, as_text(value or "")


def _as_json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_json(key)}:{_as_json(inner)}" for key, inner in value.items()) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
