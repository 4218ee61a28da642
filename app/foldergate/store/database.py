"""Opens the database, and hides the few ways in which SQLite and PostgreSQL differ."""

import fcntl
import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, inspect, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from foldergate.config.settings import Settings
from foldergate.errors import SetupError
from foldergate.store.chain import Chain
from foldergate.store.key import Key, new_key
from foldergate.store.postgresql import allow_idling, check_encoding, open_engine, parse_url
from foldergate.store.prepared import Prepared

DATABASE_FILE = "foldergate.db"
_POSTGRESQL_MARK = "uses-postgresql"
_MIGRATIONS = Path(__file__).with_name("migrations")
_WAIT_SECONDS = 5
_BEGIN_IMMEDIATE = Prepared(text("BEGIN IMMEDIATE"))
_COMMIT = Prepared(text("COMMIT"))

# What any use of the store may raise.
StoreError = SQLAlchemyError


def describe(error: Exception) -> str:
    """The cause alone: SQLAlchemy's own text adds the statement, and the driver's may add a row."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return str(cause).partition("\n")[0]


class Store:
    """All use of it blocks, so call it from a thread."""

    def __init__(self, settings: Settings, *, may_migrate: bool = True) -> None:
        """Open the store; create or migrate it first where that is needed."""
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url, "FULL") if self.is_sqlite else open_engine(url)
        self._quick_engine = _sqlite_engine(url, "NORMAL") if self.is_sqlite else self.engine
        self._kept: list[Connection] = []
        try:
            with _state_folder(settings.state_path):
                self._prepare(settings, may_migrate)
                if not self.is_sqlite and not (settings.state_path / _POSTGRESQL_MARK).exists():
                    (settings.state_path / _POSTGRESQL_MARK).touch()
        except StoreError as error:
            self.close()
            raise SetupError(f"Cannot open the database {url.set(query={})}: {describe(error)}") from None
        except SetupError:
            self.close()
            raise

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction. One that is not `durable` outlives any process, but on SQLite perhaps not a power cut."""
        with (self.engine if durable else self._quick_engine).begin() as connection:
            if self.is_sqlite:
                # Taking the write lock up front makes SQLite wait for it; taking it midway fails at once.
                _BEGIN_IMMEDIATE.run(connection)
            yield connection

    @contextmanager
    def write_quickly(self) -> Iterator[Connection]:
        """`write(durable=False)` for what every call waits for. Run only `Prepared` statements in it."""
        if not self.is_sqlite:
            with self.write(durable=False) as connection:
                yield connection
            return
        # The pool and SQLAlchemy's own transaction cost a third of the whole, and no server can drop this connection.
        try:
            connection = self._kept.pop()
        except IndexError:
            connection = self._quick_engine.connect()
        try:
            _BEGIN_IMMEDIATE.run(connection)
            yield connection
            _COMMIT.run(connection)
        except BaseException:
            connection.close()  # which rolls back
            raise
        self._kept.append(connection)

    def lock(self, connection: Connection, name: str) -> None:
        """Keep other transactions that lock `name` waiting until this one ends. SQLite has one writer anyway."""
        if not self.is_sqlite:
            number = int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:8], signed=True)
            connection.execute(select(func.pg_advisory_xact_lock(number)))

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an ON CONFLICT clause."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        while self._kept:
            self._kept.pop().close()
        self.engine.dispose()
        self._quick_engine.dispose()

    def _prepare(self, settings: Settings, may_migrate: bool) -> None:
        newest = max(path.name[:4] for path in (_MIGRATIONS / "versions").glob("*.py"))
        with self.read() as connection:
            if not self.is_sqlite:
                check_encoding(connection)
            revision = _revision(connection)
        if revision is None and not settings.secret_key_file and not settings.key_path.exists():
            _write_key(settings.key_path)
        self.key = Key(settings.key_path)
        self.chain = Chain(self.key)
        if revision and revision > newest:
            raise SetupError("The database was written by a newer Foldergate. Upgrade this one.")
        if revision != newest:
            if not may_migrate:
                raise SetupError("The database has yet to be set up or upgraded, which the next start does.")
            self._migrate()
        with self.read() as connection:
            # Rows written with a second key could never be verified.
            if self.chain.began_with_another_key(connection):
                raise SetupError(
                    f"{settings.key_path} is not the key that this database was made with. "
                    "Restore that key, and give every replica the same one."
                )

    def _migrate(self) -> None:
        # Alembic takes longer to import than most commands take to run.
        from alembic import command
        from alembic.config import Config

        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(text("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0"))
                allow_idling(connection, 0)
            self.lock(connection, "migrations")
            is_new = _revision(connection) is None
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
            if is_new:
                self.chain.begin(connection)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


@contextmanager
def _state_folder(path: Path) -> Iterator[None]:
    """Make the state folder, and keep other processes that are starting out of it meanwhile."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(path / "start.lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise SetupError(
            f"Cannot use the state folder {path}: {error.strerror}. Choose one with --state-dir."
        ) from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def _write_key(path: Path) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(new_key())
        file.flush()
        os.fsync(file.fileno())


def sqlite_path(settings: Settings) -> Path:
    """Refuses a command that was not given the server's database_url, and so would act on the wrong database."""
    mark = settings.state_path / _POSTGRESQL_MARK
    if os.path.exists(mark):
        raise SetupError(
            "This state folder was used with PostgreSQL, but database_url is not set. Give this command the server's "
            f"FOLDERGATE_DATABASE_URL. To go back to SQLite, remove {mark}."
        )
    return settings.state_path / DATABASE_FILE


def _url(settings: Settings) -> URL:
    if settings.database_url is not None:
        return parse_url(settings.database_url.get_secret_value())
    if sqlite3.sqlite_version_info < (3, 35):  # the first with RETURNING
        raise SetupError(
            f"This Python uses SQLite {sqlite3.sqlite_version}, and Foldergate needs 3.35 or later. Install Foldergate "
            "with a Python that brings its own SQLite (`uv python install` gets one), run the container, or set "
            "database_url to use PostgreSQL."
        )
    return URL.create("sqlite", database=str(sqlite_path(settings)))


def _sqlite_engine(url: URL, synchronous: str) -> Engine:
    engine = create_engine(
        url,
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "do_connect")
    def keep_private(*_: Any) -> None:
        # SQLite would make the file readable by all, and the operator's state folder may be too.
        if not os.path.exists(str(url.database)):
            Path(str(url.database)).touch(mode=0o600)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA fullfsync=ON")  # on macOS, a plain fsync stops at the drive's cache

    return engine
