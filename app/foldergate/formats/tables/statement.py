"""What a caller's SQL asks for, from DuckDB's own parse of it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from foldergate.errors import Refusal
from foldergate.formats.tables.engine import Engine
from foldergate.formats.tables.words import literal

SOURCE_COLUMNS = ("_row", "_file")
_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")
_ONLY_SELECT = (
    "sql must be one SELECT statement: the tables are read-only. PIVOT needs its values listed with IN (...)."
)

Node = dict[str, Any]


class Statement:
    """Raises a Refusal unless it is one query that reads only tables, and DuckDB's error if it cannot be parsed."""

    def __init__(self, engine: Engine, sql: str) -> None:
        self._engine, self._sql = engine, sql
        if len(engine.connection.extract_statements(sql)) != 1:
            raise Refusal(_ONLY_SELECT, "not a query")
        self._tree = json.loads(engine.rows(f"SELECT json_serialize_sql({literal(sql)})")[0][0])
        nodes = list(_nodes(self._tree))
        kinds = {node["type"] for node in nodes}
        if self._tree["error"] or any(kind.endswith("_NODE") and kind not in _READING_NODES for kind in kinds):
            raise Refusal(_ONLY_SELECT, "not a query")
        for node in nodes:
            if (
                node["type"] == "TABLE_FUNCTION"
                and node["function"].get("function_name", "").lower() not in _TABLE_FUNCTIONS
            ):
                raise Refusal(
                    "SQL can read only t, u and the sheets. Name files with file_path and join_path.", "not a query"
                )
        self.tables = {node["table_name"].lower() for node in nodes if node["type"] == "BASE_TABLE"}
        self._names = {
            name.lower() for node in nodes for name in (*node.get("column_names", ()), *node.get("using_columns", ()))
        }
        renames = any(node.get("column_name_alias") or node.get("ref_type") == "NATURAL" for node in nodes)
        self._uses_all = renames or bool(kinds & {"STAR", "POSITIONAL_REFERENCE"})
        self.source_columns = [name for name in SOURCE_COLUMNS if name in self._names]

    def may_use(self, column: str) -> bool:
        return self._uses_all or column.lower() in self._names

    def has_as_text(self, column: str) -> bool:
        """Whether its name is in single quotes where a column would stand, which gives a wrong answer and no error."""
        before = r"(?:\b(?:where|and|or|by|distinct)\s+|\b(?:count|min|max)\(\s*)"
        return bool(re.search(before + re.escape(literal(column)), self._sql, re.IGNORECASE))

    def text(self, tables: set[str]) -> str:
        """The SQL, with `_row` and `_file` left out of each `*` that stands for one of these tables."""
        if not self.source_columns:
            return self._sql
        own = {entry["key"].lower() for node in _nodes(self._tree) for entry in node.get("cte_map", {}).get("map", ())}
        changed = False
        for select in (node for node in _nodes(self._tree) if node["type"] == "SELECT_NODE"):
            ours = [table for table in _joined(select["from_table"]) if table["table_name"].lower() in tables - own]
            names = {(table["alias"] or table["table_name"]).lower() for table in ours}
            for star in (node for node in select["select_list"] if node["type"] == "STAR" and not node["expr"]):
                if names and star["relation_name"].lower() in ("", *names):
                    star["exclude_list"] = sorted({*star["exclude_list"], *self.source_columns})
                    changed = True
        if not changed:
            return self._sql
        text: str = self._engine.rows(f"SELECT json_deserialize_sql({literal(json.dumps(self._tree))})")[0][0]
        return text


def _nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(inner)


def _joined(source: Node) -> list[Node]:
    if source["type"] == "JOIN":
        return _joined(source["left"]) + _joined(source["right"])
    return [source] if source["type"] == "BASE_TABLE" else []
