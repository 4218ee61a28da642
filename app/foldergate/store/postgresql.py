"""Connections to PostgreSQL, set up so that the defaults of a server, a database or a role change no result."""

import re
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError

from foldergate.errors import SetupError

# libpq's list of hosts, postgresql://USER:PASSWORD@A:5432,B:5432/NAME, which SQLAlchemy takes only in the query.
_SEVERAL_HOSTS = re.compile(r"([\w+]+://(?:[^:/]*(?::[^@]*)?@)?+)([^/?]*,[^/?]*)(.*)")

_CONNECTION = {
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    # Give up on a server whose host has been silent for 10 s.
    "keepalives_idle": 5,
    "keepalives_interval": 1,
    "tcp_user_timeout": 10_000,
}

_SESSION = """
SET lock_timeout = '5s';

-- A replica that is frozen, or whose host is silent, loses its locks after 10 s. That is longer than lock_timeout,
-- so that its other connections have stopped waiting by then and cannot take the locks over.
SET idle_in_transaction_session_timeout = '10s';
SET tcp_keepalives_idle = '5s';
SET tcp_keepalives_interval = '1s';
SET tcp_user_timeout = '10s';

-- The audit chain covers every digit of a time.
SET extra_float_digits = 3;
-- A transaction that has waited for a lock must see what its holder wrote.
SET default_transaction_isolation = 'read committed';
SET standard_conforming_strings = on;
-- A call is answered once it is committed. Every other value already waits for the disk.
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
"""


def parse_url(text: str) -> URL:
    try:
        if several := _SEVERAL_HOSTS.fullmatch(text):
            start, hosts, rest = several.groups()
            servers = [urlsplit(f"//{host}") for host in hosts.split(",")]
            names = ",".join(server.hostname or "" for server in servers)
            ports = ",".join(str(server.port or 5432) for server in servers)
            url = make_url(start + rest).update_query_dict({"host": names, "port": ports})
        else:
            url = make_url(text)
    except (ArgumentError, ValueError):
        raise SetupError("database_url: it is not a valid URL; percent-encode signs in its password") from None
    # Of several hosts, libpq would otherwise take the first that answers, even a standby.
    return url.set(drivername="postgresql+psycopg", query={"target_session_attrs": "read-write", **url.query})


def open_engine(url: URL) -> Engine:
    try:
        engine = create_engine(
            url, connect_args=_CONNECTION, hide_parameters=True, pool_pre_ping=True, max_overflow=20, pool_timeout=5
        )
    except ArgumentError as error:
        raise SetupError(f"database_url: {error}") from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute(_SESSION)
        connection.commit()

    return engine


def check_encoding(connection: Connection) -> None:
    encoding = connection.scalar(select(func.current_setting("server_encoding")))
    if encoding != "UTF8":
        raise SetupError(
            f"The database's encoding is {encoding}, but file and user names need UTF-8. Make a database with "
            "`createdb --encoding=UTF8 --template=template0 NAME`, and move any state there with pg_dump."
        )


def allow_idling(connection: Connection, seconds: float) -> None:
    """Let this transaction keep its locks through `seconds` with no statement; 0 is no limit."""
    connection.execute(select(func.set_config("idle_in_transaction_session_timeout", f"{seconds:.0f}s", True)))
