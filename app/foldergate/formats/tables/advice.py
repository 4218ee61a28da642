"""DuckDB's errors, made short, with what to write instead."""

import re
from difflib import get_close_matches

from foldergate.formats.tables.model import Column
from foldergate.formats.tables.words import excerpt, identifier, listed

_MISSING_COLUMN = re.compile(r'(?:Referenced column|does not have a column named|Column) "(.+?)"')
_MOST_LISTED = 30


def explained(error: str, sql: str, tables: list[str], columns: list[Column]) -> str:
    first = re.sub(r"given://\S*", "the table", error.partition("\n")[0])
    first = excerpt(first.removesuffix(" You might need to add explicit type casts."), 300).rstrip("!.")
    names = list(dict.fromkeys(column.name for column in columns))
    outside_quotes = re.sub(r'"[^"]*"', "", sql).lower()
    if "Permission Error" in first:
        return f"SQL can read only the tables {_listed(tables)}. Name files with file_path and join_path."
    if re.search("Table with name .* does not exist", first):
        return f"{first}. The tables are {_listed(tables)}."
    if "Parser Error" in first or _MISSING_COLUMN.search(first):
        quotable = (column.name for column in columns if column.needs_quotes and not column.name.isdigit())
        unquoted = [
            name for name in quotable if re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w| by\b)", outside_quotes)
        ]
        if unquoted:
            return (
                f"{first}. Put the column's name in double quotes: {_listed(sorted(unquoted, key=len, reverse=True))}."
            )
    if missing := _MISSING_COLUMN.search(first):
        by_letters = {_letters(name): name for name in names}
        wanted = _letters(missing[1])
        nearest = get_close_matches(wanted, by_letters, 1) or [key for key in by_letters if wanted in key]
        advice = (
            f"The nearest column is {identifier(by_letters[nearest[0]])}"
            if nearest
            else f"The columns are {_listed(names)}"
        )
        return f"{first}. {advice}. Names go in double quotes, and text in single ones."
    if quoted := [name for name in names if f"'{name}'" in sql and "STRING_LITERAL" in first]:
        return f"{first}. Put the column's name in double quotes: {_listed(quoted)}."
    if "INTERVAL" in first or "(TIME)" in first:
        return f"{first}. epoch(x) gives a time as seconds."
    texts = [column for column in columns if column.type == "VARCHAR" and column.name.lower() in sql.lower()]
    if texts and re.search("VARCHAR|convert string", first):
        reasons = [f" {identifier(column.name)} {note}." for column in texts for note in column.notes]
        listed = f" These columns are text: {_listed([column.name for column in texts])}."
        return f"{first}.{''.join(reasons[:3]) or listed} Look at the values before you CAST them."
    if "Conversion Error" in first and "date" in first.lower():
        return f"{first}. Write a date as '2026-04-03'."
    return f"{first}."


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _listed(names: list[str]) -> str:
    return listed(names, _MOST_LISTED)
