"""The history of overwritten and deleted files."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "history",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("place", sa.LargeBinary, nullable=False, index=True),
        sa.Column("host_path", sa.LargeBinary, nullable=False),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("charged_bytes", sa.BigInteger, nullable=False),
        sa.Column("attributes", sa.JSON, nullable=False),
        sa.Column("content_id", sa.Text, nullable=False, index=True),
    )
    op.create_table(
        "history_pieces",
        sa.Column("content_id", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "history_usage",
        sa.Column("user_name", sa.Text, primary_key=True),
        sa.Column("charged_bytes", sa.BigInteger, nullable=False),
    )
