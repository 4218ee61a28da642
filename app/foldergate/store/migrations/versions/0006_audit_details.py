"""Typed details of an audit row. Earlier rows have none, and verify as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("audit", sa.Column("details", sa.Text, nullable=False, server_default=""))
