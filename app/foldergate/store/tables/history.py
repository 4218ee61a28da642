"""What was overwritten or deleted, which file it belongs to, and how much room each user's changes take."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table, Text

from foldergate.store.tables import metadata
from foldergate.store.tables.audit import RowNumber

# A file, link or folder that was changed, and where it was last seen.
history_files = Table(
    "history_files",
    metadata,
    Column("id", Text, primary_key=True),
    # The served folder's identity. Where it is "", `path` is a host path that has yet to be matched to a folder.
    Column("root", Text, nullable=False, index=True),
    Column("root_path", LargeBinary, nullable=False),  # only to tell the operator where that folder was
    Column("path", LargeBinary, nullable=False),
    # A digest of the last name in `path`. Names that look alike share one.
    Column("name", LargeBinary, nullable=False, index=True),
    Column("identity", Text, nullable=False, index=True),
    Column("steps", JSON, nullable=False),
    Column("is_lost", Boolean, nullable=False),
    # What the last change left there ("" for nothing), who made that change, and when.
    Column("version", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", Double, nullable=False),
)

history = Table(
    "history",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("file_id", Text, nullable=False, index=True),
    Column("readers_id", Text, nullable=False, index=True),  # "" where it is not known who could read it
    Column("author", Text, nullable=False),  # "" for another program
    # When, by whom and how it was replaced or deleted.
    Column("time", Double, nullable=False, index=True),
    Column("user_name", Text, nullable=False),
    Column("operation", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("charged_bytes", BigInteger, nullable=False),
    Column("attributes", JSON, nullable=False),
    Column("content_id", Text, nullable=False, index=True),
    Column("base_id", BigInteger, index=True),  # the version that this one was compressed against
    Column("number", BigInteger, nullable=False),  # counts a file's versions, to choose that base
)

history_readers = Table(
    "history_readers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("readers", Text, nullable=False),
)

# Compressed contents in pieces. Those of a large file are committed before the row that names them.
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

# The journal: every change that was made, in order. Unlike `history`, it also has those that destroyed nothing.
history_changes = Table(
    "history_changes",
    metadata,
    Column("id", RowNumber, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("user_name", Text, nullable=False),
    Column("operation", Text, nullable=False),
    Column("action", Text, nullable=False),  # created, replaced, moved or deleted
    Column("kind", Text, nullable=False),
    Column("file_id", Text, nullable=False, index=True),
    # Its path in the tree at that time, and who could read it there. A move also has both for where it began.
    Column("path", LargeBinary, nullable=False),
    Column("readers_id", Text, nullable=False, index=True),
    Column("source", LargeBinary, nullable=False),
    Column("source_readers_id", Text, nullable=False, index=True),
    Column("new_folders", Integer, nullable=False),  # how many of the folders above it were made for it
    Column("version_before", Text, nullable=False),
    Column("version_after", Text, nullable=False),
    Column("modified", Double, nullable=False),  # the time that the change gave the file on the disk; 0 for none
)
