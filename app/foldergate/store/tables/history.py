"""What was overwritten or deleted, and how much room each user's changes take."""

from sqlalchemy import JSON, BigInteger, Column, Double, Integer, LargeBinary, Table, Text

from foldergate.store.tables import metadata
from foldergate.store.tables.audit import RowNumber

history = Table(
    "history",
    metadata,
    Column("id", RowNumber, primary_key=True),
    # A digest of `host_path`, which can be too long for an index. Paths that look alike share one.
    Column("place", LargeBinary, nullable=False, index=True),
    Column("host_path", LargeBinary, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("user_name", Text, nullable=False),
    Column("operation", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("charged_bytes", BigInteger, nullable=False),
    Column("attributes", JSON, nullable=False),
    Column("content_id", Text, nullable=False, index=True),
)

# Contents in compressed pieces. Those of a large file are committed before the row that names them.
history_pieces = Table(
    "history_pieces",
    metadata,
    Column("content_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

history_usage = Table(
    "history_usage",
    metadata,
    Column("user_name", Text, primary_key=True),
    Column("charged_bytes", BigInteger, nullable=False),
)
