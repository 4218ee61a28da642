"""Tables for SQL. `load` turns a file into typed Parquet with notes, and `query` runs one statement over such tables.

Only `model` and `words` may be imported by the server itself: the rest loads DuckDB, and runs in helper processes.
"""
