"""Names in the configuration that no user has yet. Such a name may be a slip, and a mistyped deny keeps nobody out."""

import difflib

import structlog
from sqlalchemy import select

from foldergate.access.mistakes import named_users
from foldergate.config.settings import OWNER, Settings
from foldergate.store.database import Store, StoreError, describe
from foldergate.store.tables.identity import users

log = structlog.get_logger()

_MOST_WARNINGS = 20


def unknown_users(settings: Settings, known: list[str]) -> list[str]:
    """A warning for each such name. `known` holds the names of the users."""
    existing = {OWNER, *known}
    named = [(key, name) for key, name in named_users(settings) if not name.startswith("client:")]
    unknown = [(key, name) for key, name in dict.fromkeys(named) if name not in existing]
    warnings = [
        f"{key}: there is no user {name!r} yet{suggestion(name, known)}" for key, name in unknown[:_MOST_WARNINGS]
    ]
    if len(unknown) > _MOST_WARNINGS:
        warnings.append(f"{len(unknown) - _MOST_WARNINGS} more names in the configuration belong to no user yet")
    return warnings


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, [other for other in known if other != name], n=1, cutoff=0.75)
    return f" (did you mean {close[0]!r}?)" if close else ""


def user_names(store: Store) -> list[str]:
    with store.read() as connection:
        return list(connection.scalars(select(users.c.name)))


def log_unknown_users(settings: Settings, store: Store) -> None:
    try:
        for warning in unknown_users(settings, user_names(store)):
            log.warning("a name may be mistyped", problem=warning)
    except StoreError as error:
        log.warning("names were not checked", problem=describe(error))
