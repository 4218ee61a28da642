"""Statements that run for every call, without SQLAlchemy's work on each run, which costs more than the database's."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.exc import DBAPIError


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    arranged: Callable[[Mapping[str, Any]], object]  # the values as the driver takes them


class Prepared:
    """Values go to the driver and come back as they are, so they must be plain: text, numbers and bytes."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled = functools.lru_cache(maxsize=4)(self._compile)

    def run(self, connection: Connection, **values: Any) -> Any:
        """The first row, if the statement gives any."""
        sql, constants, arranged = self._compiled(connection.dialect)
        return _execute(connection, "execute", sql, arranged(constants | values))

    def run_for_each(self, connection: Connection, rows: Iterable[Mapping[str, Any]]) -> None:
        sql, _, arranged = self._compiled(connection.dialect)
        _execute(connection, "executemany", sql, map(arranged, rows))

    def _compile(self, dialect: Dialect) -> _Compiled:
        compiled = self._statement.compile(dialect=dialect)
        # SQLite's driver takes values by position: by name, it would let go of the interpreter's lock for each.
        names = getattr(compiled, "positiontup", None)
        return _Compiled(str(compiled), dict(compiled.params or {}), dict if names is None else _in_order(names))


def _in_order(names: list[str]) -> Callable[[Mapping[str, Any]], object]:
    return operator.itemgetter(*names) if len(names) > 1 else lambda values: [values[name] for name in names]


def _execute(connection: Connection, method: str, sql: str, values: object) -> Any:
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        cursor = connection.connection.cursor()
        try:
            getattr(cursor, method)(sql, values)
            return cursor.fetchone() if cursor.description else None
        finally:
            cursor.close()
    except driver_error as error:
        if connection.dialect.is_disconnect(error, connection.connection, None):
            connection.invalidate()
        raise DBAPIError.instance(sql, None, error, driver_error) from None
