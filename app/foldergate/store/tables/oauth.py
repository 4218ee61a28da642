"""OAuth clients, and the codes and refresh tokens that they hold."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Table, Text

from foldergate.store.tables import metadata

clients = Table(
    "clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("redirect_uris", JSON, nullable=False),
    Column("scope", Text, nullable=False),
    Column("secret_hash", Text),
    # When it was added or registered, or its document last fetched.
    Column("described_at", Double, nullable=False),
    Column("used_at", Double),
)

codes = Table(
    "codes",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("redirect_uri", Text),
    Column("code_challenge", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("used_at", Double),
)

# A used token is kept until it would have expired, so that its reuse is noticed.
refresh_tokens = Table(
    "refresh_tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("expires_at", Double, nullable=False),
    Column("used_at", Double),
)
