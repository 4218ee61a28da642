"""Finds rules that name nothing. Such a rule would silently not apply, which for a deny is a leak."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from wcmatch import fnmatch

from foldergate.access.patterns import name_regex, plain, segments
from foldergate.access.people import names_in
from foldergate.config.settings import Settings


def check_names(settings: Settings) -> None:
    """Raises ValueError with the key and the fix."""
    subjects = {f"rules[{n}]": rule.who + rule.unless for n, rule in enumerate(settings.rules, 1)}
    subjects |= {f"limits.overrides[{n}]": override.who for n, override in enumerate(settings.limits.overrides, 1)}
    for key, entries in subjects.items():
        for entry in entries:
            if entry.startswith("group:") and entry[6:] not in settings.groups:
                raise ValueError(f"{key}: there is no group {entry[6:]!r}; declare it under [groups], even if empty")
    for group, members in settings.groups.items():
        if any(member == "*" or member.startswith("group:") for member in members):
            raise ValueError(f'groups.{group}: members are users\' names; a group cannot hold "*" or another group')
    for number, rule in enumerate(settings.rules, 1):
        for entry in rule.who * bool(rule.deny or rule.deny_tools) + rule.unless * bool(rule.allow):
            _check_kept_out(f"rules[{number}]", entry, settings)
        for pattern in rule.paths:
            for names in segments(plain(pattern)):
                if names and "" not in settings.roots and not _names_a_root(names[0], settings):
                    raise ValueError(
                        f"rules[{number}].paths: {pattern!r} starts with no root's name; "
                        f"start it with one of {', '.join(settings.roots)}, or with **/ for any depth"
                    )


def _check_kept_out(key: str, entry: str, settings: Settings) -> None:
    if entry in settings.groups:
        raise ValueError(f'{key}: {entry!r} is a group\'s name; write "group:{entry}"')
    for name in names_in([entry], settings.groups):
        prefix, colon, _ = name.partition(":")
        if colon and prefix not in ("client", *settings.auth.providers):
            raise ValueError(
                f"{key}: {name!r} is nobody, as there is no provider {prefix!r}; "
                'write a user\'s name, "group:NAME" or "client:CLIENT_ID"'
            )


def _names_a_root(pattern: str, settings: Settings) -> bool:
    return any(name_regex(pattern).fullmatch(plain(name)) for name in settings.roots)


def idle_denies(settings: Settings) -> Iterator[str]:
    """A warning for each deny of a path that is not on the disk, though it may yet be made.

    Raises ValueError if the deny names what is there, but from above the top of the tree.
    """
    for number, rule in enumerate(settings.rules, 1):
        for pattern in rule.paths if rule.deny else ():
            for names in segments(pattern):
                fixed = list(itertools.takewhile(lambda name: not fnmatch.is_magic(name), names))
                if not fixed or _exists(fixed, settings):
                    continue
                top = settings.roots[""].path.parts[1:] if "" in settings.roots else ()
                for extra in range(1, len(top) + 1):
                    if tuple(fixed[:extra]) == top[-extra:] and _exists(fixed[extra:], settings):
                        raise ValueError(
                            f"rules[{number}].paths: {pattern!r} denies nothing, since paths start inside the served "
                            f"folder; write {'/'.join(names[extra:]) or '**'!r}"
                        )
                yield f"rules[{number}].paths: there is no {'/'.join(fixed)} just now, so {pattern!r} denies nothing"


def _exists(names: list[str], settings: Settings) -> bool:
    root, inside = (settings.roots[""], names) if "" in settings.roots else (settings.roots.get(names[0]), names[1:])
    return root is not None and os.path.lexists(Path(root.path, *inside))
