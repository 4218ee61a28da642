"""Users, and the grants and tokens that act for them."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Table, Text

from foldergate.store.tables import metadata

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("disabled", Boolean, nullable=False, default=False),
    # The groups that an identity provider last reported; NULL where they are unknown.
    Column("groups", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
    Column("password_hash", Text),
    # For a person from an identity provider: which one, its issuer and their subject there.
    Column("identity", Text, unique=True),
    Column("signed_in_at", Double),
    # Of their verified address, so that a domain that is struck from the settings can be put out at once.
    Column("email_domain", Text),
    Column("active_at", Double),
)

# One permission to act for a user: a command-line token, or a connected client with all its tokens.
grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_name", Text, ForeignKey("users.name", ondelete="CASCADE"), nullable=False, index=True),
    Column("client_id", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("revoked_at", Double),
    Column("renewed_at", Double),
    Column("used_at", Double),
    # What a person called a token that they made.
    Column("label", Text),
)

access_tokens = Table(
    "access_tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("grant_id", Text, ForeignKey("grants.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("expires_at", Double, nullable=False),
    # Set where the token was asked for with less than its grant has.
    Column("scope", Text),
)

# Short-lived secrets that a browser holds: sessions, sign-in links, and sign-ins under way at a provider.
tickets = Table(
    "tickets",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("purpose", Text, nullable=False),
    Column("user_name", Text, ForeignKey("users.name", ondelete="CASCADE"), index=True),
    Column("data", JSON, nullable=False),
    Column("expires_at", Double, nullable=False),
)
