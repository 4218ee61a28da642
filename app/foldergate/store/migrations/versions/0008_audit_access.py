"""What each call did with its paths, and the index of rows by path. Earlier rows verify as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("audit", sa.Column("access", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "audit_paths",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("row_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_table("audit_paths_mark", sa.Column("row_id", sa.BigInteger, nullable=False))
    op.execute("INSERT INTO audit_paths_mark VALUES (0)")
    # The totals counted sign-ins and commands as calls. They are counted afresh from the trail.
    op.execute("DELETE FROM activity")
    op.execute("UPDATE activity_mark SET row_id = 0")
