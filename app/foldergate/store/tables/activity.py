"""Running totals of the audit trail, so that a chart need not read it."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from foldergate.store.tables import metadata

# What one user did in the `span` seconds from `start`.
activity = Table(
    "activity",
    metadata,
    Column("span", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("user_name", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("refused", BigInteger, nullable=False),
    Column("bytes", BigInteger, nullable=False),
)

# One row: the newest row of the audit trail that the totals include.
activity_mark = Table("activity_mark", metadata, Column("row_id", BigInteger, nullable=False))
