"""How much of their limits users and addresses have used."""

from sqlalchemy import Column, Double, Table, Text

from foldergate.store.tables import metadata

# Leaky buckets: both amounts were right at the time `at`, and have been draining since.
usage = Table(
    "usage",
    metadata,
    Column("key", Text, primary_key=True),
    Column("requests", Double, nullable=False),
    Column("bytes", Double, nullable=False),
    Column("at", Double, nullable=False),
)
