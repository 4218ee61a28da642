"""The folders that denies name, so that a deny can follow its folder to a new name."""

from sqlalchemy import Column, Double, LargeBinary, Table, Text

from foldergate.store.tables import metadata

denied_folders = Table(
    "denied_folders",
    metadata,
    # A digest of the path and the identity, since a path can be too long for an index.
    Column("id", Text, primary_key=True),
    # The path in the tree at which a deny named the folder.
    Column("path", LargeBinary, nullable=False),
    Column("identity", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
)
