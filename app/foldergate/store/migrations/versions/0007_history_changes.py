"""A journal of changes. It starts empty, since earlier moves and new files left too little to place them."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "history_changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("file_id", sa.Text, nullable=False, index=True),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("readers_id", sa.Text, nullable=False, index=True),
        sa.Column("source", sa.LargeBinary, nullable=False),
        sa.Column("source_readers_id", sa.Text, nullable=False, index=True),
        sa.Column("new_folders", sa.Integer, nullable=False),
        sa.Column("version_before", sa.Text, nullable=False),
        sa.Column("version_after", sa.Text, nullable=False),
        sa.Column("modified", sa.Double, nullable=False),
    )
