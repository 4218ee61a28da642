"""Users, clients, grants and tokens, and the totals behind the console's chart."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _part_of(column: str, owner: str, nullable: bool = False) -> sa.Column[str]:
    return sa.Column(column, sa.Text, sa.ForeignKey(owner, ondelete="CASCADE"), nullable=nullable, index=True)


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("disabled", sa.Boolean, nullable=False),
        sa.Column("groups", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("password_hash", sa.Text),
        sa.Column("identity", sa.Text, unique=True),
        sa.Column("signed_in_at", sa.Double),
        sa.Column("email_domain", sa.Text),
    )
    op.create_table(
        "grants",
        sa.Column("id", sa.Text, primary_key=True),
        _part_of("user_name", "users.name"),
        sa.Column("client_id", sa.Text, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
        sa.Column("renewed_at", sa.Double),
    )
    op.create_table(
        "access_tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        _part_of("grant_id", "grants.id"),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("scope", sa.Text),
    )
    op.create_table(
        "tickets",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("purpose", sa.Text, nullable=False),
        _part_of("user_name", "users.name", nullable=True),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "clients",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("redirect_uris", sa.JSON, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text),
        sa.Column("described_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double),
    )
    op.create_table(
        "codes",
        sa.Column("hash", sa.Text, primary_key=True),
        _part_of("grant_id", "grants.id"),
        sa.Column("redirect_uri", sa.Text),
        sa.Column("code_challenge", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double),
    )
    op.create_table(
        "refresh_tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        _part_of("grant_id", "grants.id"),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double),
    )
    op.create_table(
        "activity",
        sa.Column("span", sa.Integer, primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("user_name", sa.Text, primary_key=True),
        sa.Column("calls", sa.BigInteger, nullable=False),
        sa.Column("refused", sa.BigInteger, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
    )
    mark = op.create_table("activity_mark", sa.Column("row_id", sa.BigInteger, nullable=False))
    op.bulk_insert(mark, [{"row_id": 0}])
