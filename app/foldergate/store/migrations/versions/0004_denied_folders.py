"""The identities of the folders that denies name."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "denied_folders",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
