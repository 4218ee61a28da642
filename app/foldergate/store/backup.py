"""Copies the embedded database and its key, while servers go on writing."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from foldergate.config.settings import Settings
from foldergate.errors import SetupError
from foldergate.store.database import DATABASE_FILE, sqlite_path


def back_up(settings: Settings, destination: Path) -> None:
    """Make `destination` a state folder as of one moment. It appears whole or not at all.

    The database is not opened as a Store, since a copy made before an upgrade must not be migrated first.
    """
    if settings.database_url:
        raise SetupError(f"The state is in PostgreSQL. Back it up with pg_dump, and keep a copy of {settings.key_path}")
    database = sqlite_path(settings)
    _check(settings, database, destination)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=destination.parent) as scratch:
            draft = Path(scratch, "state")
            draft.mkdir(mode=0o700)
            copy, key = draft / DATABASE_FILE, draft / "secret.key"
            shutil.copyfile(settings.key_path, key)
            with closing(sqlite3.connect(database)) as connection:
                # One read transaction, which holds up no writer. Deleted content is left behind.
                connection.execute("VACUUM INTO ?", [str(copy)])
            for file in (copy, key):
                file.chmod(0o600)
                _sync(file)
            _sync(draft)
            draft.rename(destination)
        _sync(destination.parent)
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"No backup was made: {error}") from None


def _check(settings: Settings, database: Path, destination: Path) -> None:
    if not os.path.exists(database):
        raise SetupError(f"Cannot find {database}. Run this as the server's user, with its --config or --state-dir.")
    if os.path.lexists(destination):
        raise SetupError(f"{destination} exists, and a backup replaces nothing. Name a new folder.")
    above = [folder for folder in Path(os.path.realpath(destination)).parents if os.path.exists(folder)]
    for root in settings.roots.values():
        if any(map(root.path.samefile, above)):
            raise SetupError(
                f"{destination} is inside the served folder {root.path}, where callers could read the history and "
                "the audit trail. Name a folder outside it."
            )


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
