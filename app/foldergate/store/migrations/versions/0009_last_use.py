"""When each grant and user was last active, and the name that a person gives a token."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_LAST_CALLS = "SELECT user_name, client, max(time) AS time FROM audit WHERE outcome = 'ok' GROUP BY user_name, client"
_OF_USER = "UPDATE users SET active_at = :time WHERE name = :user_name AND coalesce(active_at, created_at) <= :time"
# The trail names the client but not the grant, so grants that share a client get the same time.
_OF_GRANT = (
    "UPDATE grants SET used_at = :time WHERE user_name = :user_name AND client_id = :client AND created_at <= :time"
)


def upgrade() -> None:
    op.add_column("users", sa.Column("active_at", sa.Double))
    op.add_column("grants", sa.Column("used_at", sa.Double))
    op.add_column("grants", sa.Column("label", sa.Text))
    connection = op.get_bind()
    for last in connection.execute(sa.text(_LAST_CALLS)).mappings().all():
        connection.execute(sa.text(_OF_USER), dict(last))
        connection.execute(sa.text(_OF_GRANT), dict(last))
