"""Versions belong to files and no longer to host paths. They gain an author, readers and a base.

Only a server knows the folders and the rules, so it matches the files to those when it starts.
"""

import os
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# Each change that was made: who replaced which version with which.
_CHANGES = sa.text(
    "SELECT user_name, version_before, version_after FROM audit "
    "WHERE outcome = 'ok' AND version_before != '' AND version_before != version_after ORDER BY id"
)
_VERSIONS = sa.text("SELECT id, host_path, time, user_name, version FROM history ORDER BY id")
_ASSIGN = sa.text("UPDATE history SET file_id = :file_id, author = :author WHERE id = :id")


def upgrade() -> None:
    op.create_table(
        "history_readers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("readers", sa.Text, nullable=False),
    )
    table = op.create_table(
        "history_files",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("root", sa.Text, nullable=False, index=True),
        sa.Column("root_path", sa.LargeBinary, nullable=False),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("name", sa.LargeBinary, nullable=False, index=True),
        sa.Column("identity", sa.Text, nullable=False, index=True),
        sa.Column("steps", sa.JSON, nullable=False),
        sa.Column("is_lost", sa.Boolean, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    )
    for name in ("file_id", "readers_id", "author"):
        op.add_column("history", sa.Column(name, sa.Text, nullable=False, server_default=""))
    op.add_column("history", sa.Column("base_id", sa.BigInteger))
    op.add_column("history", sa.Column("number", sa.BigInteger, nullable=False, server_default="0"))

    connection = op.get_bind()
    made = {(user, before): after for user, before, after in connection.execute(_CHANGES)}
    unmatched = {"root": "", "root_path": b"", "name": b"", "identity": "", "steps": [], "is_lost": False}
    files: dict[bytes, dict[str, Any]] = {}
    assignments = []
    for row in connection.execute(_VERSIONS).all():
        file = files.setdefault(row.host_path, {"id": os.urandom(16).hex(), "path": row.host_path, **unmatched})
        author = file["author"] if file.get("version") == row.version else ""
        assignments.append({"id": row.id, "file_id": file["id"], "author": author})
        file.update(version=made.get((row.user_name, row.version), ""), author=row.user_name, time=row.time)
    if files:
        op.bulk_insert(table, list(files.values()))
        connection.execute(_ASSIGN, assignments)

    op.drop_index("ix_history_place", "history")
    with op.batch_alter_table("history") as batch:  # SQLite before 3.35 cannot drop a column in place
        batch.drop_column("place")
        batch.drop_column("host_path")
    for name in ("file_id", "readers_id", "base_id"):
        op.create_index(f"ix_history_{name}", "history", [name])
