"""The audit trail, and the two ends of the chain that runs through it."""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from foldergate.store.tables import metadata

# On SQLite only INTEGER makes the key the row's own address, which saves an index.
RowNumber = BigInteger().with_variant(Integer, "sqlite")

audit = Table(
    "audit",
    metadata,
    Column("id", RowNumber, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False, index=True),
    Column("request_id", Text, nullable=False),
    Column("user_name", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("operation", Text, nullable=False),
    # Printable paths, one a line.
    Column("paths", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("bytes_in", BigInteger, nullable=False),
    Column("bytes_out", BigInteger, nullable=False),
    Column("duration_ms", Double, nullable=False),
    Column("count", Integer, nullable=False),
    Column("version_before", Text, nullable=False),
    Column("version_after", Text, nullable=False),
    # A JSON object, or empty. It stays text, since the chain covers its very bytes.
    Column("details", Text, nullable=False),
    # What happened to each path, as access/kinds.py reads it. Empty in rows of release 0.1.0.
    Column("access", Text, nullable=False),
    Column("mac", LargeBinary, nullable=False),
)

# The rows that name a path, by a hash of that path. It is made from the trail alone.
audit_paths = Table(
    "audit_paths",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("row_id", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# One row: the newest row of the trail that audit_paths includes.
audit_paths_mark = Table("audit_paths_mark", metadata, Column("row_id", BigInteger, nullable=False))

# Three rows: "start" stands just before the oldest row kept, "end" at the newest, and "key" tells which key is right.
audit_ends = Table(
    "audit_ends",
    metadata,
    Column("name", Text, primary_key=True),
    Column("row_id", BigInteger, nullable=False),
    Column("link", LargeBinary, nullable=False),
    Column("seal", LargeBinary),
)
